//! Settings and trends that work today and will lose a run some day.

use strum::{EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Risk {
    NoActiveDeadline,
    StartingDeadlineTooShort,
    SlowerThanSchedule,
    DstSkip,
    DstRepeat,
    ZoneMismatch,
    BadAnnotation,
    NeverFires,
    NearDeadline,
    UnusuallyShort,
    EveryMinute,
    EitherDay,
    StepTooLarge,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RiskSet(u32);

impl RiskSet {
    /// Names set apart by commas or spaces.
    pub fn parse(list: &str) -> Result<Self, &'static str> {
        let list = list
            .to_ascii_lowercase()
            .replace('-', "_")
            .replace(',', " ");
        let add = |set: u32, name: &str| Some(set | 1 << name.parse::<Risk>().ok()? as u32);
        let set = list.split_whitespace().try_fold(0, add);
        set.map(Self)
            .ok_or("give names of risks, such as no_active_deadline,either_day")
    }

    pub fn has(self, risk: Risk) -> bool {
        self.0 >> risk as u32 & 1 == 1
    }
}
