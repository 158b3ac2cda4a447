use crate::row::Slot;

/// A set of slots, with a bit for each.
pub(super) struct Slots(Vec<u64>);

impl Slots {
    pub fn new(slots: usize) -> Self {
        Self(vec![0; slots.div_ceil(64)])
    }

    pub fn insert(&mut self, slot: Slot) {
        self.0[slot as usize / 64] |= 1 << (slot % 64);
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|bits| bits.count_ones() as usize).sum()
    }

    /// In ascending order.
    pub fn for_each(self, mut visit: impl FnMut(Slot)) {
        for (word, mut bits) in (0..).zip(self.0) {
            while bits != 0 {
                visit(word * 64 + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
    }
}
