// Runs each table's transformations in Grafana's own code, on frames shaped as the Prometheus data
// source shapes them. tests/cluster/dashboards.rs proves that the columns are those of real answers.
import assert from "node:assert/strict";
import { test } from "node:test";
import type * as Data from "data-13";
import { JSDOM } from "jsdom";
import { firstValueFrom } from "rxjs";
import { dashboards, type Panel, panelsOf } from "./dashboards";

// The packages expect a browser as they load.
const { window } = new JSDOM("", { url: "http://localhost" });
Object.assign(globalThis, { window, document: window.document });
if (!("navigator" in globalThis)) Object.assign(globalThis, { navigator: window.navigator });

/** Rows for three CronJobs. Queries after the first know only `known` of them. */
function answers(data: typeof Data, panel: Panel, withCluster: boolean, known: number): Data.DataFrame[] {
  return panel.targets.map(({ refId, expr }, index) => {
    const rows = [2, 1, 3].slice(0, index === 0 ? undefined : known);
    // Each query has values of its own, so that a calculation cannot take the wrong one unseen.
    const values = rows.map((row) => row + 10 * index);
    const labels = expr.split("by (")[1].split(")")[0].split(", ");
    const fields = [
      { name: "Time", type: "time", values: values.map(() => 0) },
      ...labels
        .filter((name) => withCluster || name !== "cluster")
        .map((name) => ({ name, type: "string", values: rows.map((row) => `${name}-${row}`) })),
      { name: panel.targets.length > 1 ? `Value #${refId}` : "Value", type: "number", values },
    ];
    return data.toDataFrame({ refId, fields: values.length > 0 ? fields : [] });
  });
}

function register(data: typeof Data): void {
  const transformers = Object.values(data.standardTransformers) as Data.DataTransformerInfo[];
  const unique = new Map(transformers.map((transformer) => [transformer.id, transformer]));
  data.standardTransformersRegistry.setInit(() =>
    [...unique].map(([id, transformer]) => {
      // Grafana 10 takes the transformer itself, and 13 a function that loads it.
      const transformation = Object.assign(async () => transformer, { operator: transformer.operator });
      return { id, name: id, transformation } as unknown as Data.TransformerRegistryItem;
    }),
  );
}

for (const version of ["data-10", "data-13"]) {
  const data: typeof Data = require(version);
  register(data);
  const panels = dashboards.flatMap(panelsOf);
  const transform = async (panel: Panel, withCluster: boolean, known: number): Promise<Data.Field[]> => {
    const input = answers(data, panel, withCluster, known);
    const frames = await firstValueFrom(data.transformDataFrame(panel.transformations ?? [], input));
    assert.deepEqual(
      frames.map((frame) => frame.length),
      [3],
    );
    return frames[0].fields;
  };

  for (const panel of panels.filter(({ type }) => type === "table")) {
    test(`${version}: "${panel.title}" shows exactly the columns that it styles`, async () => {
      const styled: string[] = panel.fieldConfig.overrides.map(({ matcher }) => matcher.options);
      for (const withCluster of [true, false]) {
        const columns = (await transform(panel, withCluster, 2)).map(({ name }) => name);
        assert.deepEqual(
          columns,
          styled.filter((name) => withCluster || name !== "cluster"),
        );
      }
      await transform(panel, false, 0);
    });
  }

  test(`${version}: the fleet's tables put the worst first`, async () => {
    const orders = {
      "What is wrong now": "3 2 1",
      "Furthest behind": "3 2 1",
      "Next success deadlines": "1 2 3",
      "Suspended for over a week": "1 2 3",
    };
    for (const [title, order] of Object.entries(orders)) {
      const fields = await transform(panels.find((panel) => panel.title === title) as Panel, true, 2);
      const cronjobs = fields.find(({ name }) => name === "cronjob")?.values;
      assert.equal(cronjobs?.join(" ").replaceAll("cronjob-", ""), order, title);
    }
  });

  test(`${version}: failures and misses count against the success rate, and the other columns do not`, async () => {
    const panel = panels.find(({ title }) => title === "Success rate") as Panel;
    const rates = (await transform(panel, false, 2)).find(({ name }) => name === "Rate")?.values;
    assert.deepEqual(Array.from(rates ?? []), [1 / (1 + 11 + 21), 2 / (2 + 12 + 22), 1]);
  });

  test(`${version}: every unit exists`, () => {
    for (const { title, fieldConfig } of panels) {
      const overridden = fieldConfig.overrides
        .flatMap(({ properties }) => properties)
        .filter(({ id }) => id === "unit");
      for (const unit of [fieldConfig.defaults.unit, ...overridden.map(({ value }) => value)]) {
        assert.ok(unit in data.getValueFormatterIndex(), `${title}: ${unit}`);
      }
    }
  });
}

test("each dashboard links to the other, and sets only variables that it has", () => {
  for (const from of dashboards) {
    const links = [...JSON.stringify(from).matchAll(/"\/d\/([\w-]+)([^"]*)"/g)];
    assert.ok(links.length > 0, from.uid);
    for (const [link, uid, query] of links) {
      const to = dashboards.find((dashboard) => dashboard.uid === uid && dashboard !== from);
      const variables = to?.templating.list.map(({ name }) => name);
      assert.ok(variables, link);
      for (const [, name] of query.matchAll(/var-(\w+)=/g)) assert.ok(variables.includes(name), link);
    }
  }
});
