//! BrainBiC's graph (equations 6 to 16) and its two phases of training.
//!
//! Whatever has one value for each bicluster and edge is laid out as biclusters x edges.

use ndarray::{Array1, Array2, Axis};
use serde_json::Value;

use super::{Locality, Problem, unmixing};
use crate::base::linalg::single;
use crate::base::{Key, Options, Result, Run};
use crate::engine::{Device, Fit, Graph, Inference, Init, Session, Tensor, Trainer};
use crate::models::neural::optimiser;

pub struct Autoencoder<'a> {
    options: &'a Options,
    biclusters: usize,
    edges: usize,
    classes: Option<usize>,
    locality: Option<&'a Locality>,
}

pub struct Pass<'g> {
    pub latent: Tensor<'g>,
    /// Each person's squared error.
    errors: Tensor<'g>,
    encoder: Tensor<'g>,
    decoder: Tensor<'g>,
    logits: Option<Tensor<'g>>,
}

impl<'a> Autoencoder<'a> {
    pub fn new(
        options: &'a Options,
        (biclusters, edges): (usize, usize),
        classes: Option<usize>,
        locality: Option<&'a Locality>,
    ) -> Self {
        Self { options, biclusters, edges, classes, locality }
    }

    pub fn pass<'g>(&self, graph: &'g Graph) -> Pass<'g> {
        let (x, scale) = (graph.rows(0, &[self.edges]), (self.edges as f32).powf(-0.5));
        let position = graph.parameter("position", &[1, self.edges], Init::Zero);
        let encoder = graph.parameter("weight", &[self.biclusters, self.edges], Init::Zero);
        let bias = graph.parameter("bias", &[self.biclusters], Init::Zero);
        let widths = self.options.items("decoder_layers").iter().filter_map(Value::as_u64);
        let (mut layers, mut last) = (Vec::new(), self.biclusters);
        for (number, width) in widths.enumerate() {
            layers.push(graph.layer(&format!("hidden.{number}"), last, width as usize));
            last = width as usize;
        }
        let (decoder, offset) = graph.layer("decode", last, self.edges);
        // |hD - x|^2 = h(DD')h' - 2h(Dx') + |x|^2, so no reconstruction is ever formed, and one
        // pass over x serves the encoder and the decoder.
        let both = Tensor::concat(&[encoder, decoder, offset.expand(0)], 0);
        let (through, decoding) = (x.matmul(both.t()), self.biclusters..both.shape()[0]);
        let encoded = through.slice(1, 0..self.biclusters) + encoder.dot(position, &[1]).t();
        let latent = (encoded * scale + bias).leaky(0.0);
        let hidden = layers.into_iter().fold(latent, |hidden, layer| hidden.affine(layer, 0.0));
        let hidden = Tensor::concat(&[hidden, graph.scalar(1.0).broadcast(&[graph.batch, 1])], 1);
        let whole = both.slice(0, decoding.clone());
        let square = whole.matmul(whole.detach().t());
        // As DD' meets a symmetric matrix, its gradient is twice that of one factor.
        let square = square * 2.0 - square.detach();
        let errors = hidden.dot(hidden.matmul(square) - through.slice(1, decoding) * 2.0, &[1])
            + x.dot(x, &[1]);
        let logits = self
            .classes
            .map(|classes| latent.affine(graph.layer("classify", self.biclusters, classes), 1.0));
        Pass { latent, errors, encoder, decoder, logits }
    }

    /// Equation 16; the first phase leaves out the structural terms.
    pub fn loss<'g>(&self, graph: &'g Graph, structured: bool) -> Tensor<'g> {
        let (Pass { latent, errors, encoder, decoder, logits }, real) =
            (self.pass(graph), |name| self.options.real(name) as f32);
        let mut fit = errors.total(graph.scalar(1.0), 1.0 / (graph.batch * self.edges) as f32);
        if let Some(logits) = logits {
            let truth = graph.targets(logits.shape()[1]).t().dense();
            fit = fit
                + truth.total(
                    logits.t().dense().log_softmax(0),
                    -real("supervision") / graph.batch as f32,
                );
        }
        if !structured {
            return fit;
        }
        let (strength, sparsity) = (encoder.abs(), |strength: Tensor<'g>| {
            strength.mean(&[0, 1]).sqrt().reshape(&[1]) * real("gamma")
        });
        let mut structure = (sharpening(encoder) + sharpening(latent.t().dense())) * real("delta")
            + sparsity(strength);
        if self.options.flag("decoder_sparsity") {
            structure = structure + sparsity(decoder.abs());
        }
        if let Some(Locality { laplacian, links }) = self.locality {
            structure = structure
                + strength
                    .quadratic_form(laplacian, real("locality") / (links * self.biclusters) as f32);
        }
        fit * real("mu") + structure * (1.0 - real("mu"))
    }

    /// The mean squared error on some rows of `x`, or on all.
    pub fn error(&self, x: &Array2<f32>, rows: Option<&[u32]>, weights: &[f32]) -> Result<f64> {
        let inference = Inference::new(rows.map_or(x.nrows(), <[u32]>::len), |graph| {
            graph.output(self.pass(graph).errors)
        })?;
        let errors = inference.run(&[x.view()], rows, weights, 0.0).swap_remove(0);
        Ok(crate::stats::mean(errors.iter().map(|&error| error.into())) / self.edges as f64)
    }
}

/// Equations 11 to 15: the mean divergence of each column's soft assignment from its sharper target.
fn sharpening(logits: Tensor) -> Tensor {
    let log_soft = logits.log_softmax(0);
    let soft = log_soft.detach().exp();
    let target = soft * soft / (soft.sum(&[1]) + 1e-20);
    let (target, share) = (target / target.sum(&[0]), 1.0 / logits.shape()[1] as f32);
    target.total(target.log(), share) - target.total(log_soft, share)
}

/// The encoder as a projection and an offset.
type Encoder = (Array2<f32>, Array1<f32>);

/// The final weights, the encoder in them, and the number of epochs that were run.
pub fn train(
    problem: &Problem,
    key: Key,
    device: &Device,
    run: &Run,
) -> Result<(Vec<f32>, Encoder, usize)> {
    let Problem { options, input, loadings, labels, .. } = problem;
    let ((people, edges), count) = (input.scaled.dim(), loadings.ncols());
    let network = Autoencoder::new(
        options,
        (count, edges),
        labels.as_ref().map(Array2::ncols),
        problem.locality,
    );
    let (checking, rows): (Vec<u32>, Vec<u32>) =
        (0..people as u32).partition(|&row| problem.validation.contains(&(row as usize)));
    let tables = [input.scaled.view()];
    let trainer = Trainer::new(
        &tables,
        (rows.len(), options.int("batch")),
        optimiser(options),
        2,
        |graph, phase| network.loss(graph, phase == 1),
    );
    let place = |name: &str| {
        trainer
            .parameters()
            .iter()
            .find(|parameter| parameter.name == name)
            .expect("declared above")
            .range
            .clone()
    };
    let mut start = trainer.initial_weights(key);
    let mut set = |name: &str, values: Array2<f32>| {
        start[place(name)].iter_mut().zip(&values).for_each(|(to, value)| *to = *value)
    };
    set("weight", unmixing(&loadings.t().to_owned())? * (edges as f32).sqrt());
    set("decode.bias", Array2::zeros((1, edges)));
    if options.items("decoder_layers").is_empty() {
        set("decode.weight", single(&loadings.t()));
    }
    let epochs = options.int("epochs");
    let fit = |_| Fit {
        key,
        rows: rows.clone(),
        targets: labels.clone().unwrap_or_else(|| Array2::zeros((people, 1))),
        weights: start.clone(),
    };
    let drive = |session: &mut dyn Session, _, run: &Run| {
        let mut best: Option<(f64, Vec<f32>, usize)> = None;
        for epoch in 0..epochs {
            let (_progress, structured) = (
                run.part(1.0 / (epochs - epoch) as f64),
                epoch as f64 >= (options.real("pretraining") * epochs as f64).round(),
            );
            session.epoch(usize::from(structured), &[0.0])?;
            if structured && !checking.is_empty() {
                let weights = session.weights()?.swap_remove(0);
                let error = network.error(&input.scaled, Some(&checking), &weights)?;
                match &best {
                    Some((least, _, when))
                        if error >= *least && epoch + 1 - when >= options.int("patience") =>
                    {
                        break;
                    }
                    Some((least, ..)) if error >= *least => {}
                    _ => best = Some((error, weights, epoch + 1)),
                }
            }
        }
        Ok(vec![match best {
            Some((_, weights, when)) => (weights, when),
            None => (session.weights()?.swap_remove(0), epochs),
        }])
    };
    let (weights, epochs) = trainer.train((device, run), 1, fit, drive)?.swap_remove(0);
    let vector = |name| Array1::from(weights[place(name)].to_vec());
    let projection = vector("weight").into_shape_with_order((count, edges)).expect("its size")
        / (edges as f32).sqrt();
    let offset = projection.dot(&vector("position").insert_axis(Axis(1))).remove_axis(Axis(1))
        + vector("bias");
    Ok((weights, (projection, offset), epochs))
}
