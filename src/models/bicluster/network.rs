//! BrainBiC's graph: equations 6 to 16 of its paper.
//!
//! Whatever has one value for each bicluster and edge is laid out as biclusters x edges.
//!
//! Each latent unit is a bicluster. The loss has two parts: the *misfit*, of the reconstruction and
//! any classifier, and the *structure*, which asks for units that are sharp and sparse, and that
//! weigh similar edges alike (*locality*).

use ndarray::Array2;

use super::locality::Locality;
use super::options::BrainBicOptions;
use crate::base::Result;
use crate::engine::{Graph, Inference, Init, Layer, Tensor};
use crate::stats::mean;

/// The names of the parameters that are set at the start, or read at the end.
pub const POSITION: &str = "position";
pub const ENCODER_WEIGHT: &str = "weight";
pub const ENCODER_BIAS: &str = "bias";
pub const DECODER_WEIGHT: &str = "decode.weight";
pub const DECODER_BIAS: &str = "decode.bias";

/// The slopes below zero that make a leaky ReLU a plain one, and no activation at all.
const RELU: f32 = 0.0;
const LINEAR: f32 = 1.0;
/// The engine passes each graph one number that steers it from outside; this graph reads none.
pub const NO_CONTROL: f32 = 0.0;
/// Keeps a bicluster that holds nothing from 0 / 0.
const LEAST_TOTAL: f32 = 1e-20;

pub struct Autoencoder<'a> {
    pub options: &'a BrainBicOptions,
    pub bicluster_count: usize,
    pub edge_count: usize,
    /// None without a classifier.
    pub class_count: Option<usize>,
    pub locality: Option<&'a Locality>,
}

/// One batch's way through the autoencoder.
pub struct Pass<'g> {
    /// Batch x biclusters: `relu(W (x + position) / sqrt(edges) + bias)`.
    pub latent: Tensor<'g>,
    /// Each person's squared error.
    errors: Tensor<'g>,
    logits: Option<Tensor<'g>>,
    /// The weights of the encoder, `W`, and of the decoder's last layer.
    encoder: Tensor<'g>,
    decoder: Tensor<'g>,
}

impl Autoencoder<'_> {
    pub fn pass<'g>(&self, graph: &'g Graph) -> Pass<'g> {
        let Self { bicluster_count, edge_count, .. } = *self;
        let x = graph.rows(0, &[edge_count]);
        let position = graph.parameter(POSITION, &[1, edge_count], Init::Zero);
        let encoder = graph.parameter(ENCODER_WEIGHT, &[bicluster_count, edge_count], Init::Zero);
        let bias = graph.parameter(ENCODER_BIAS, &[bicluster_count], Init::Zero);
        let mut hidden_layers = Vec::new();
        let mut last_width = bicluster_count;
        for (number, &width) in self.options.hidden_widths().iter().enumerate() {
            hidden_layers.push(graph.layer(&format!("hidden.{number}"), last_width, width));
            last_width = width;
        }
        let Layer { weight: decoder, bias: decoder_bias } =
            graph.layer("decode", last_width, edge_count);

        // With D the decoder and its bias as a last row, |hD - x|^2 = h(DD')h' - 2h(Dx') + |x|^2.
        // So no reconstruction is ever formed, and one pass over x serves the encoder and the
        // decoder.
        let stacked = Tensor::concat(&[encoder, decoder, decoder_bias.expand(0)], 0);
        let decoder_rows = bicluster_count..stacked.shape()[0];
        let products = x.matmul(stacked.t());
        let encoded = products.slice(1, 0..bicluster_count) + encoder.dot(position, &[1]).t();
        let latent = (encoded * (edge_count as f32).powf(-0.5) + bias).leaky(RELU);
        let hidden =
            hidden_layers.into_iter().fold(latent, |input, layer| input.affine(layer, RELU));
        let ones_for_bias = graph.scalar(1.0).broadcast(&[graph.batch, 1]);
        let h = Tensor::concat(&[hidden, ones_for_bias], 1);
        let gram = symmetric_square(stacked.slice(0, decoder_rows.clone()));
        let without_x_squared = h.dot(h.matmul(gram) - products.slice(1, decoder_rows) * 2.0, &[1]);
        let errors = without_x_squared + x.dot(x, &[1]);

        let classify = |class_count| {
            latent.affine(graph.layer("classify", bicluster_count, class_count), LINEAR)
        };
        Pass { latent, errors, logits: self.class_count.map(classify), encoder, decoder }
    }

    /// Equation 16: `mu * misfit + (1 - mu) * structure`, or without `with_structure` the misfit
    /// alone.
    pub fn loss<'g>(&self, graph: &'g Graph, with_structure: bool) -> Tensor<'g> {
        let pass = self.pass(graph);
        let misfit = self.misfit(graph, &pass);
        if !with_structure {
            return misfit;
        }
        let structure = self.structure(&pass);
        let mu = self.options.mu as f32;
        misfit * mu + structure * (1.0 - mu)
    }

    /// The mean squared error, plus the classifier's weighted cross-entropy.
    fn misfit<'g>(&self, graph: &'g Graph, pass: &Pass<'g>) -> Tensor<'g> {
        let error = pass
            .errors
            .sum_of_products(graph.scalar(1.0), 1.0 / (graph.batch * self.edge_count) as f32);
        let Some(logits) = pass.logits else { return error };
        let truth = graph.targets(logits.shape()[1]).t().dense();
        let weight = self.options.supervision as f32 / graph.batch as f32;
        error + truth.sum_of_products(logits.t().dense().log_softmax(0), -weight)
    }

    /// The terms that make units into biclusters: sharp assignments, sparsity and locality.
    fn structure<'g>(&self, pass: &Pass<'g>) -> Tensor<'g> {
        let BrainBicOptions { gamma, delta, locality, decoder_sparsity, .. } = *self.options;
        let sparsity = |sizes: Tensor<'g>| sizes.mean(&[0, 1]).sqrt().reshape(&[1]) * gamma as f32;
        let weight_sizes = pass.encoder.abs();
        let unsharpness = sharpening(pass.encoder) + sharpening(pass.latent.t().dense());
        let mut structure = unsharpness * delta as f32 + sparsity(weight_sizes);
        if decoder_sparsity {
            structure = structure + sparsity(pass.decoder.abs());
        }
        if let Some(Locality { laplacian, link_count }) = self.locality {
            let weight = locality as f32 / (link_count * self.bicluster_count) as f32;
            structure = structure + weight_sizes.quadratic_form(laplacian, weight);
        }
        structure
    }

    /// The mean squared error on people x z-scored edges.
    pub fn mean_squared_error(&self, scaled: &Array2<f32>, weights: &[f32]) -> Result<f64> {
        self.error(scaled, None, weights)
    }

    /// The same on some of its rows.
    pub fn error_on_rows(
        &self,
        scaled: &Array2<f32>,
        rows: &[u32],
        weights: &[f32],
    ) -> Result<f64> {
        self.error(scaled, Some(rows), weights)
    }

    fn error(&self, scaled: &Array2<f32>, rows: Option<&[u32]>, weights: &[f32]) -> Result<f64> {
        let people = rows.map_or(scaled.nrows(), <[u32]>::len);
        let plan = Inference::new(people, |graph| graph.output(self.pass(graph).errors))?;
        let errors = plan.run(&[scaled.view()], rows, weights, NO_CONTROL)?.swap_remove(0);
        Ok(mean(errors.iter().map(|&error| error.into())) / self.edge_count as f64)
    }
}

/// `D D'`, for use in a quadratic form. There its gradient is twice that through one factor, so
/// only one is followed: `2 S - detached S` has the value of `S` and twice its gradient.
fn symmetric_square(matrix: Tensor) -> Tensor {
    let square = matrix.matmul(matrix.detach().t());
    square * 2.0 - square.detach()
}

/// Equations 11 to 15, as in deep embedded clustering (Xie et al. 2016): the mean over columns of
/// `KL(p, q)`, where `q` is the softmax over the biclusters, and the target `p` is proportional to
/// `q^2 / the bicluster's total q` and carries no gradient.
fn sharpening(logits: Tensor) -> Tensor {
    let log_q = logits.log_softmax(0);
    let q = log_q.detach().exp();
    let sharper = q * q / (q.sum(&[1]) + LEAST_TOTAL);
    let p = sharper / sharper.sum(&[0]);
    let per_column = 1.0 / logits.shape()[1] as f32;
    p.sum_of_products(p.log(), per_column) - p.sum_of_products(log_q, per_column)
}
