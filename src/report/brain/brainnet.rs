//! Connections as files for BrainNet Viewer.

use ndarray::Array2;

use super::{Brain, Link};
use crate::base::NamedFile;
use crate::report::tables::as_text;

impl Brain<'_> {
    /// `name.edge`, and `name.node` if the atlas has coordinates.
    pub fn brainnet_files(&self, name: &str, links: &[Link]) -> Vec<NamedFile> {
        let mut weights = Array2::zeros((self.names.len(), self.names.len()));
        for &Link { from, to, weight } in links {
            weights[[from, to]] = weight;
            weights[[to, from]] = weight;
        }
        let mut files = vec![NamedFile::new(format!("{name}.edge"), edge_text(&weights))];
        if !self.centres.is_empty() {
            files.push(NamedFile::new(format!("{name}.node"), self.node_text(&weights)));
        }
        files
    }

    /// A line for each region: its place, its colour (network), its size (total weight), its name.
    fn node_text(&self, weights: &Array2<f64>) -> String {
        let mut text = String::new();
        for (region, [x, y, z]) in self.centres.iter().enumerate() {
            let colour = self.network_of_region[region] + 1;
            let size = weights.row(region).mapv(f64::abs).sum() as f32;
            // BrainNet splits at white space, and takes # for a comment.
            let is_special = |letter: char| letter.is_whitespace() || letter == '#';
            let label = as_text(&self.names[region]).replace(is_special, "_");
            text += &format!("{x}\t{y}\t{z}\t{colour}\t{size}\t{label}\n");
        }
        text
    }
}

fn edge_text(weights: &Array2<f64>) -> String {
    let mut text = String::new();
    for row in weights.rows() {
        let cells: Vec<String> = row.iter().map(|&weight| (weight as f32).to_string()).collect();
        text += &cells.join("\t");
        text.push('\n');
    }
    text
}
