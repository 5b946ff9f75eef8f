//! Settings and trends that work today and will lose a run some day.

use strum::{IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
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
}
