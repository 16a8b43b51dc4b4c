//! Strided windows onto flat buffers. Reshaping, slicing and broadcasting move no data.

/// The most axes that a tensor can have.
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

/// The shape with axes of length 1 in front, up to [`RANK`].
pub fn padded(shape: &[usize]) -> [usize; RANK] {
    let mut full = [1; RANK];
    full[RANK - shape.len()..].copy_from_slice(shape);
    full
}

impl View {
    /// A whole buffer in row-major order.
    pub fn dense(buffer: usize, shape: &[usize]) -> Self {
        let full = padded(shape);
        let strides = std::array::from_fn(|axis| full[axis + 1..].iter().product());
        Self { buffer, offset: 0, rank: shape.len(), shape: full, strides, detached: false }
    }

    /// The lengths of the visible axes.
    pub fn dims(&self) -> &[usize] {
        &self.shape[RANK - self.rank..]
    }

    /// The number of positions, repeats included.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether all positions along the axis share one element.
    pub fn repeats(&self, axis: usize) -> bool {
        self.shape[axis] > 1 && self.strides[axis] == 0
    }

    /// The shape with length 1 along each axis that repeats.
    pub fn distinct_shape(&self) -> [usize; RANK] {
        std::array::from_fn(|axis| if self.repeats(axis) { 1 } else { self.shape[axis] })
    }

    /// The number of different elements.
    pub fn distinct_count(&self) -> usize {
        self.distinct_shape().iter().product()
    }

    /// One past the last element's position.
    pub fn end(&self) -> usize {
        let spans = (0..RANK).map(|axis| (self.shape[axis] - 1) * self.strides[axis]);
        self.offset + 1 + spans.sum::<usize>()
    }

    /// Whether the elements lie in row-major order, with no gaps or repeats.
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

    /// Axis `i` of the result is axis `order[i]` of this view.
    pub fn permuted(mut self, order: &[usize]) -> Self {
        let old = self;
        let hidden_count = RANK - self.rank;
        for (to, from) in order.iter().enumerate() {
            self.shape[hidden_count + to] = old.shape[hidden_count + from];
            self.strides[hidden_count + to] = old.strides[hidden_count + from];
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

    /// Repeats each axis of length 1 to the length that `shape` gives it.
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
    // The axis that takes up the ones before it, for as long as they continue it.
    let mut target = RANK - 1;
    for axis in (0..RANK - 1).rev() {
        let continues = views.iter().all(|view| {
            view.shape[axis] == 1 || view.strides[axis] == view.strides[target] * view.shape[target]
        });
        // A target of length 1 holds nothing yet, so any axis may move into it.
        let vacant = views[0].shape[target] == 1;
        if !continues && !vacant {
            target -= 1;
        }
        if target == axis {
            continue;
        }
        for view in views.iter_mut() {
            if vacant || !continues {
                view.strides[target] = view.strides[axis];
            }
            view.shape[target] *= view.shape[axis];
            view.shape[axis] = 1;
        }
    }
}
