//! An ensemble's weights: flat for the engine, and by parameter in a model file.

use ndarray::{Array2, ArrayD, Axis};

use crate::base::Result;
use crate::base::linalg::{to_f32, to_f64};
use crate::base::state::{NamedArrays, check_shape, damaged, stored_fields};
use crate::engine::{Inference, Parameter, Table};

/// One member of an ensemble, as the engine runs it.
pub struct MemberWeights {
    /// All parameters, one after the other.
    pub flat: Vec<f32>,
    /// The one number that steers the graph from outside, such as how many of AFMDD's subgraphs
    /// vote, as it was in the last epoch.
    pub control: f32,
}

impl MemberWeights {
    /// The plan's outputs with these weights, for everyone in the tables.
    pub fn run_plan(&self, plan: &Inference, tables: &[Table]) -> Result<Vec<ArrayD<f32>>> {
        let all_rows = None;
        plan.run(tables, all_rows, &self.flat, self.control)
    }

    /// People x outputs, from a scoring plan.
    pub fn scores(&self, plan: &Inference, tables: &[Table]) -> Result<Array2<f64>> {
        Ok(to_f64(&as_matrix(self.run_plan(plan, tables)?.swap_remove(0))))
    }

    /// People x cells for each block, from a gradient plan. `contrast` weighs the scores.
    pub fn gradients(
        &self,
        plan: &Inference,
        tables: &[Table],
        contrast: &Array2<f64>,
    ) -> Result<Vec<Array2<f32>>> {
        let contrast = to_f32(contrast);
        let mut tables: Vec<Table> = tables.iter().map(|table| table.view()).collect();
        tables.push(contrast.view());
        Ok(self.run_plan(plan, &tables)?.into_iter().map(as_matrix).collect())
    }
}

pub fn as_matrix(output: ArrayD<f32>) -> Array2<f32> {
    output.into_dimensionality().expect("a row for each person")
}

pub struct EnsembleWeights {
    /// Each parameter by its name, with one row for each member.
    pub weights: NamedArrays,
    /// Each member's [`MemberWeights::control`].
    controls: Vec<f32>,
}
stored_fields!(EnsembleWeights, notes = [controls], parts = [weights]);

impl EnsembleWeights {
    pub fn new(parameters: &[Parameter], members: &[&MemberWeights]) -> Self {
        let mut weights = NamedArrays::new();
        for Parameter { name, shape, range, .. } in parameters {
            let rows: Vec<&[f32]> =
                members.iter().map(|member| &member.flat[range.clone()]).collect();
            let shape = [&[members.len()], &shape[..]].concat();
            let array = ArrayD::from_shape_vec(shape, rows.concat()).expect("a parameter's size");
            weights.insert(name.clone(), array.into_shared());
        }
        Self { weights, controls: members.iter().map(|member| member.control).collect() }
    }

    /// Each member's weights for a graph with these parameters. There is one member at least.
    pub fn members(&self, parameters: &[Parameter]) -> Result<Vec<MemberWeights>> {
        if self.controls.is_empty() {
            return Err(damaged("controls"));
        }
        let mut arrays = Vec::new();
        for Parameter { name, shape, .. } in parameters {
            let array = self.weights.get(name).ok_or_else(|| damaged(name))?;
            check_shape(name, array, &[&[self.controls.len()], &shape[..]].concat())?;
            arrays.push(array);
        }
        let member = |(number, &control): (usize, &f32)| {
            let rows = arrays.iter().map(|array| array.index_axis(Axis(0), number));
            let rows: Vec<&[f32]> = rows.map(|row| row.to_slice().expect("row-major")).collect();
            MemberWeights { flat: rows.concat(), control }
        };
        Ok(self.controls.iter().enumerate().map(member).collect())
    }
}
