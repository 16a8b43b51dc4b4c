//! Strided windows onto flat buffers. Reshaping, slicing and broadcasting move no data.

pub const RANK: usize = 4;

/// The last `rank` axes are the visible ones; those before them have length 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub buffer: usize,
    pub offset: usize,
    pub rank: usize,
    pub shape: [usize; RANK],
    pub strides: [usize; RANK],
    /// No gradient flows through this view.
    pub detached: bool,
}

pub fn padded(shape: &[usize]) -> [usize; RANK] {
    let mut full = [1; RANK];
    full[RANK - shape.len()..].copy_from_slice(shape);
    full
}

impl View {
    pub fn dense(buffer: usize, shape: &[usize]) -> Self {
        let full = padded(shape);
        let strides = std::array::from_fn(|axis| full[axis + 1..].iter().product());
        Self { buffer, offset: 0, rank: shape.len(), shape: full, strides, detached: false }
    }

    pub fn dims(&self) -> &[usize] {
        &self.shape[RANK - self.rank..]
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether all positions along the axis share one element.
    pub fn repeats(&self, axis: usize) -> bool {
        self.shape[axis] > 1 && self.strides[axis] == 0
    }

    /// The number of different elements.
    pub fn distinct(&self) -> usize {
        (0..RANK).filter(|&axis| !self.repeats(axis)).map(|axis| self.shape[axis]).product()
    }

    /// One past the last element's position.
    pub fn end(&self) -> usize {
        self.offset + 1 + (0..RANK).map(|a| (self.shape[a] - 1) * self.strides[a]).sum::<usize>()
    }

    pub fn is_dense(&self) -> bool {
        let dense = Self::dense(0, &self.shape);
        (0..RANK).all(|axis| self.shape[axis] == 1 || self.strides[axis] == dense.strides[axis])
    }

    /// The same elements in another shape, if they are in row-major order.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        assert_eq!(self.size(), shape.iter().product::<usize>(), "{self:?} as {shape:?}");
        let reshaped = Self::dense(self.buffer, shape);
        self.is_dense().then_some(Self { offset: self.offset, detached: self.detached, ..reshaped })
    }

    pub fn permuted(mut self, order: &[usize]) -> Self {
        let (old, hidden) = (self, RANK - self.rank);
        for (to, from) in order.iter().enumerate() {
            self.shape[hidden + to] = old.shape[hidden + from];
            self.strides[hidden + to] = old.strides[hidden + from];
        }
        self
    }

    /// Swaps the last two axes.
    pub fn transposed(mut self) -> Self {
        self.shape.swap(RANK - 2, RANK - 1);
        self.strides.swap(RANK - 2, RANK - 1);
        Self { rank: self.rank.max(2), ..self }
    }

    pub fn sliced(mut self, axis: usize, range: std::ops::Range<usize>) -> Self {
        let axis = RANK - self.rank + axis;
        assert!(!range.is_empty() && range.end <= self.shape[axis]);
        self.offset += range.start * self.strides[axis];
        self.shape[axis] = range.len();
        self
    }

    /// Inserts an axis of length 1 before the given one.
    pub fn expanded(mut self, axis: usize) -> Self {
        assert!(self.rank < RANK);
        let place = RANK - self.rank + axis;
        self.shape[..place].rotate_left(1);
        self.strides[..place].rotate_left(1);
        Self { rank: self.rank + 1, ..self }
    }

    pub fn broadcast(mut self, shape: [usize; RANK]) -> Self {
        for (axis, &length) in shape.iter().enumerate() {
            assert!(self.shape[axis] == length || self.shape[axis] == 1, "{self:?} to {shape:?}");
            if self.shape[axis] == 1 {
                self.strides[axis] = 0;
            }
        }
        Self { shape, ..self }
    }
}

/// Joins neighbouring axes that every view walks as one, so that inner loops are long.
pub fn merge_axes(views: &mut [View]) {
    let mut kept = RANK - 1;
    for axis in (0..RANK - 1).rev() {
        let joins =
            |v: &View| v.shape[axis] == 1 || v.strides[axis] == v.strides[kept] * v.shape[kept];
        let (joined, vacant) = (views.iter().all(joins), views[0].shape[kept] == 1);
        if !joined && !vacant {
            kept -= 1;
        }
        for view in views.iter_mut().filter(|_| kept != axis) {
            if vacant || !joined {
                view.strides[kept] = view.strides[axis];
            }
            view.shape[kept] *= std::mem::replace(&mut view.shape[axis], 1);
        }
    }
}
