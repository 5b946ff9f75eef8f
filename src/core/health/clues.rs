//! What advice rests on, beyond a problem's cause.
