//! The tables with a row for every scan or every edge, whose columns come from all over a result.

use super::sheet::Sheet;
use crate::cohort::edges;
use crate::results::{Biclustering, Header, Labels, Predictions};

/// The columns that say who each scan is.
pub fn scans(Header { subjects, .. }: &Header) -> Sheet {
    let mut sheet = Sheet::new("subjects");
    sheet.texts("id", &subjects.ids);
    match &subjects.labels {
        Some(Labels::Names(names)) => sheet.texts("label", names),
        Some(Labels::Values(values)) => sheet.numbers("label", values),
        None => {}
    }
    if let Some(sites) = &subjects.sites {
        sheet.texts("site", sites);
    }
    sheet
}

pub fn scans_with_predictions(header: &Header, predictions: &Predictions) -> Sheet {
    let mut sheet = scans(header);
    match predictions {
        Predictions::Continuous { value } => sheet.numbers("predicted", value),
        Predictions::Classes { labels, probability, probabilities, .. } => {
            sheet.texts("predicted", labels);
            sheet.numbers("probability", probability);
            // With two classes, the positive one's probability says it all.
            if header.classes.len() > 2 {
                for (class, values) in header.classes.iter().zip(probabilities.columns()) {
                    sheet.numbers(&format!("probability_{class}"), values);
                }
            }
        }
    }
    sheet
}

pub fn scans_with_biclusters(result: &Biclustering) -> Sheet {
    let members = &result.analysis.biclusters;
    let mut sheet = scans(&result.header);
    if let Some(subtypes) = &result.subtypes {
        sheet.texts("subtype", subtypes.labels.iter().map(usize::to_string));
    }
    sheet.numbered("bicluster", members.subjects.view());
    if let Some(stability) = &result.stability {
        sheet.numbered("stability", stability.subjects.view());
    }
    if let Some(measures) = &members.measures {
        sheet.numbered("connectivity", measures.connectivity.view());
        sheet.numbered("pc", measures.pc.view());
    }
    sheet
}

/// The columns that name each edge's two regions.
pub fn edges(name: &str, Header { regions, .. }: &Header) -> Sheet {
    let names = &regions.names;
    let mut sheet = Sheet::new(name);
    sheet.texts("from", edges::pairs(names.len()).map(|(from, _)| &names[from]));
    sheet.texts("to", edges::pairs(names.len()).map(|(_, to)| &names[to]));
    sheet
}

pub fn edges_with_biclusters(result: &Biclustering) -> Sheet {
    let mut sheet = edges("edges", &result.header);
    sheet.numbered("bicluster", result.analysis.biclusters.edges.view());
    if let Some(stability) = &result.stability {
        sheet.numbered("stability", stability.edges.view());
    }
    sheet
}
