//! The lanes that a type flattens to.

use super::list::ListOps;

/// What one lane holds, and how a batch must store it so that a cursor can borrow from it.
#[derive(Clone, Copy)]
pub enum Kind {
    /// An integer that cursors get by value, so it can stay packed.
    Int,
    /// An integer that cursors borrow, so a batch stores it at this many bytes.
    Native(u8),
    /// A byte string.
    Bytes,
    /// A list: a byte string while it is sorted, and its elements' own container in a batch.
    List(&'static ListOps),
}

/// One column of a flattened type.
#[derive(Clone, Copy)]
pub struct Lane {
    pub(crate) kind: Kind,
    /// Whether cells are sign-extended.
    pub(crate) signed: bool,
    pub(crate) descending: bool,
}

impl Lane {
    pub(crate) const fn new(kind: Kind, signed: bool) -> Self {
        Self { kind, signed, descending: false }
    }

    /// What to exclusive-or a cell with so that it ascends as an unsigned word.
    #[inline]
    pub(crate) const fn sign(&self) -> u64 {
        (self.signed as u64) << 63
    }

    /// What to exclusive-or a cell with so that it sorts as an unsigned word.
    #[inline]
    pub(crate) const fn flip(&self) -> u64 {
        self.sign() ^ (self.descending as u64).wrapping_neg()
    }

    #[inline]
    pub(crate) const fn is_int(&self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Native(_))
    }
}

/// A type's lanes, most significant first.
#[derive(Clone, Copy)]
pub enum Shape {
    /// A single lane.
    Lane(Lane),
    /// Each shape's lanes in turn.
    Fields(&'static [Shape]),
    /// A shape's lanes, each in descending order.
    Reversed(&'static Shape),
    /// A shape whose agreement with the type's `Ord` rests on the user's code.
    Unproven(&'static Shape),
}

impl Shape {
    pub(crate) const fn lane(kind: Kind, signed: bool) -> Self {
        Self::Lane(Lane::new(kind, signed))
    }

    /// The number of lanes.
    pub const fn lanes(&self) -> usize {
        self.survey().lanes
    }

    /// A number that differs, but for chance, between shapes with different lanes.
    pub(crate) const fn fingerprint(&self) -> u32 {
        self.survey().fingerprint
    }

    pub(crate) const fn survey(&self) -> Survey {
        let mut survey =
            Survey { lanes: 0, fingerprint: 0, variable: false, compared: false, unproven: false };
        self.flatten(false, &mut [], &mut survey);
        survey
    }

    /// Adds this shape to `survey`, and writes its lanes to `into` as far as that has room.
    pub(crate) const fn flatten(&self, descending: bool, into: &mut [Lane], survey: &mut Survey) {
        match *self {
            Self::Lane(lane) => {
                if survey.lanes < into.len() {
                    into[survey.lanes] = Lane { descending, ..lane };
                }
                survey.lanes += 1;
                let kind = match lane.kind {
                    Kind::Native(width) => width as u32,
                    Kind::Int => 9,
                    Kind::Bytes => 10,
                    Kind::List(list) => 11 + (list.fingerprint.wrapping_mul(0x9E37_79B9) >> 2),
                };
                survey.fingerprint =
                    survey.fingerprint.wrapping_mul(0x0100_0193) ^ (2 * kind + lane.signed as u32);
                survey.variable |= !lane.is_int();
                if let Kind::List(list) = lane.kind {
                    survey.compared |= list.rank.is_some();
                    survey.unproven |= list.unproven;
                }
            }
            Self::Fields(mut fields) => {
                while let [field, rest @ ..] = fields {
                    field.flatten(descending, into, survey);
                    fields = rest;
                }
            }
            Self::Reversed(shape) => shape.flatten(!descending, into, survey),
            Self::Unproven(shape) => {
                survey.unproven = true;
                shape.flatten(descending, into, survey);
            }
        }
    }
}

/// Facts about a whole shape.
#[derive(Clone, Copy)]
pub(crate) struct Survey {
    pub lanes: usize,
    fingerprint: u32,
    /// Whether some lane holds byte strings.
    pub variable: bool,
    /// Whether some lane can be ordered only by its type's own `Ord`.
    pub compared: bool,
    /// Whether some part is [`Shape::Unproven`].
    pub unproven: bool,
}
