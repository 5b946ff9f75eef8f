//! A table of small numbers in few bits. A full archive would otherwise be most of the exporter's memory.

use std::marker::PhantomData;

const COLUMNS: usize = 8;

pub trait Packable: Copy {
    fn to_cells(self) -> [u32; COLUMNS];
    fn from_cells(cells: [u32; COLUMNS]) -> Self;
}

/// Each cell is its column's least, plus a number of steps that is `bits` wide.
#[derive(Clone, Copy, Default)]
struct Column {
    least: u32,
    step: u32,
    bits: u32,
}

/// The number of rows and each [`Column`] as varints, then the rows' bits. Empty without rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed<T>(Box<[u8]>, PhantomData<T>);

type Heading = (usize, [(u32, u32, u32); COLUMNS]);

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Self(Box::default(), PhantomData)
    }
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Column {
    fn of(cells: impl Iterator<Item = u32> + Clone) -> Self {
        let (least, most) = (cells.clone()).fold((u32::MAX, 0), |(least, most), it| {
            (it.min(least), it.max(most))
        });
        let mut step = 0;
        for cell in cells.take_while(|_| least < most) {
            step = common_divisor(cell - least, step);
            if step == 1 {
                break;
            }
        }
        let steps = (most - least).checked_div(step).unwrap_or(0);
        Self {
            least,
            step,
            bits: u32::BITS - steps.leading_zeros(),
        }
    }
}

impl<T: Packable> Packed<T> {
    pub fn new(rows: &[T]) -> Self {
        if rows.is_empty() {
            return Self::default();
        }
        let rows = Vec::from_iter(rows.iter().map(|row| row.to_cells()));
        let columns: [Column; COLUMNS] =
            std::array::from_fn(|nth| Column::of(rows.iter().map(move |row| row[nth])));
        let heading: Heading = (rows.len(), columns.map(|it| (it.least, it.step, it.bits)));
        let mut bytes = postcard::to_stdvec(&heading).expect("memory takes any write");
        let (mut pending, mut held) = (0_u64, 0);
        for row in rows {
            for (cell, column) in row.into_iter().zip(columns).filter(|it| it.1.bits > 0) {
                pending |= u64::from((cell - column.least) / column.step) << held;
                held += column.bits;
                while held >= 8 {
                    bytes.push(pending as u8);
                    (pending, held) = (pending >> 8, held - 8);
                }
            }
        }
        bytes.push(pending as u8);
        Self(bytes[..].into(), PhantomData)
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + Clone {
        let ((rows, columns), bytes) =
            postcard::take_from_bytes::<Heading>(&self.0).unwrap_or_default();
        let (mut bytes, mut pending, mut held) = (bytes.iter(), 0_u64, 0);
        (0..rows).map(move |_| {
            T::from_cells(columns.map(|(least, step, bits)| {
                while held < bits {
                    pending |= u64::from(bytes.next().copied().unwrap_or(0)) << held;
                    held += 8;
                }
                let steps = (pending & ((1 << bits) - 1)) as u32;
                (pending, held) = (pending >> bits, held - bits);
                least + steps * step
            }))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Packable for [u32; COLUMNS] {
        fn to_cells(self) -> Self {
            self
        }

        fn from_cells(cells: Self) -> Self {
            cells
        }
    }

    #[test]
    fn any_table_comes_back_as_it_went() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..40).cycle().take(2000) {
            let shapes = [(); COLUMNS].map(|()| {
                (
                    random.u32(..),
                    random.u32(..33),
                    random.choice([1, 60, 3600]).unwrap(),
                )
            });
            let cell = |random: &mut fastrand::Rng, (least, shift, step): (u32, u32, u32)| {
                least.wrapping_add(random.u32(..).unbounded_shr(shift).wrapping_mul(step))
            };
            let rows =
                Vec::from_iter((0..length).map(|_| shapes.map(|shape| cell(&mut random, shape))));
            assert_eq!(Vec::from_iter(Packed::new(&rows).iter()), rows);
        }
    }
}
