//! What each configuration risk means, and what removes it.

use crate::core::risk::Risk;

pub fn sentence(risk: Risk) -> &'static str {
    match risk {
        Risk::NoActiveDeadline => "Nothing ends a run that hangs.",
        Risk::StartingDeadlineTooShort => {
            "The starting deadline can pass before the controller acts."
        }
        Risk::SlowerThanSchedule => "Most recent runs took longer than the gap between ticks.",
        Risk::DstSkip => "A clock change within a year will drop a run.",
        Risk::DstRepeat => "A clock change within a year will start a run twice.",
        Risk::ZoneMismatch => {
            "The controller reads the schedule in another zone than the one assumed."
        }
        Risk::BadAnnotation => "A cronjob-exporter/ annotation is unknown or cannot be read.",
        Risk::NeverFires => "The scheduled date never comes, so it runs only by hand.",
        Risk::NearDeadline => "Runs take over four fifths of activeDeadlineSeconds.",
        Risk::UnusuallyShort => "The last run succeeded in under a tenth of the usual time.",
        Risk::EveryMinute => "The minute is *, so it starts 60 times in each hour that it names.",
        Risk::EitherDay => {
            "It runs when the day of the month or the day of the week matches, not only when both do."
        }
        Risk::StepTooLarge => {
            "A step starts over in each hour, day, week, month or year, so it runs more often than it reads."
        }
    }
}

pub fn remedy(risk: Risk) -> &'static str {
    match risk {
        Risk::NoActiveDeadline => "Set activeDeadlineSeconds in the Job template.",
        Risk::StartingDeadlineTooShort => {
            "Raise startingDeadlineSeconds to 10 or more, and above the period of an @every."
        }
        Risk::SlowerThanSchedule => "Run it less often, or make it faster.",
        Risk::DstSkip | Risk::DstRepeat => {
            "Move it out of the hour that changes, or set timeZone: Etc/UTC."
        }
        Risk::ZoneMismatch => "Set timeZone.",
        Risk::BadAnnotation => {
            "Use grace, pod-start-grace, min-duration, max-duration or max-success-age (such as 90s or 2h), failure-threshold, importance, ignore or ignore-risks."
        }
        Risk::NeverFires => "If it should run on its own, correct the schedule.",
        Risk::NearDeadline => "Make it faster, or raise the deadline before a run hits it.",
        Risk::UnusuallyShort => {
            "Check that it did its work. With cronjob-exporter/min-duration, such a run fails."
        }
        Risk::EveryMinute => "Name one minute, such as 0. If every minute is meant, write 0-59.",
        Risk::EitherDay => {
            "Put * in one of the two day fields, and let the Job check the other before it works."
        }
        Risk::StepTooLarge => {
            "Put the step in a larger field, as in 0 */2 * * *, or use a period, as in @every 90m."
        }
    }
}
