// Renews the parts of the page that are marked as live. The search form is not among them.
const parts = (page) => [...page.querySelectorAll("[data-live]")];
let postponed = 0;

async function refresh() {
  // Somebody may be copying a command, but a forgotten selection must not stop the page.
  const isSelecting = parts(document).some((part) => getSelection().containsNode(part, true));
  if (document.hidden || (isSelecting && !getSelection().isCollapsed && ++postponed < 4)) return;
  postponed = 0;
  try {
    const answer = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(10000) });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (parts(page).length !== parts(document).length) throw new Error("not this page");
    renew(page);
  } catch {
    document.getElementById("unanswered").hidden = false;
  }
}

function renew(page) {
  const controls = () => [...document.querySelectorAll("[data-live] :is(a, summary)")];
  const name = (control) => control.getAttribute("href") ?? control.parentNode.id;
  const focused = controls().find((control) => control === document.activeElement);
  const namesakes = () => controls().filter((control) => name(control) === name(focused));
  const nth = focused && namesakes().indexOf(focused);
  for (const { id } of document.querySelectorAll("details[open]")) page.getElementById(id)?.setAttribute("open", "");
  const fresh = parts(page);
  parts(document).forEach((part, index) => part.replaceChildren(...fresh[index].childNodes));
  document.title = page.title;
  if (focused) namesakes()[nth]?.focus({ preventScroll: true });
}

setInterval(refresh, 15000);
document.addEventListener("visibilitychange", refresh);
