//! Which columns are which atlas's: built-in atlases, DPABI's keys and centres, and GIFT's lists.

use std::io::Read;

use bnkit::api;
use bnkit::base::Node;
use bnkit::cohort::Cohort;
use ndarray::{Array2, Axis};
use serde_json::json;

use crate::support::*;

const SIGNALS: &str = "Results/ROISignals_FunImgARCWF";

fn write_signals(folder: &Folder, id: &str, width: usize) {
    let name = format!("{SIGNALS}/ROISignals_{id}.mat");
    folder.mat(&name, vec![("ROISignals", array(noise(12, width, 1)))]);
}

/// Lists each mask's labels, as DPABI does.
fn write_key(folder: &Folder, name: &str, masks: &[(&str, Vec<usize>)]) {
    let mut key = "Order\tLabel in Mask\tROI Definition\n".to_owned();
    let columns =
        masks.iter().flat_map(|(mask, labels)| labels.iter().map(move |label| (mask, label)));
    for (order, (mask, label)) in (1..).zip(columns) {
        key += &format!("{order}\t{label}\tD:\\DPABI\\Templates\\{mask}\n");
    }
    folder.write(&format!("{SIGNALS}/{name}.tsv"), key);
}

fn up_to(last: usize) -> Vec<usize> {
    (1..=last).collect()
}

/// Asserts that the first scan is of these columns of `write_signals`' array.
#[track_caller]
fn assert_columns(cohort: &Cohort, width: usize, columns: impl IntoIterator<Item = usize>) {
    let columns: Vec<usize> = columns.into_iter().collect();
    assert_edges(cohort, 0, &correlations(&noise(12, width, 1).select(Axis(1), &columns)));
}

#[test]
fn every_built_in_atlas_has_names_centres_and_networks() {
    for name in api::describe().texts("atlases") {
        let atlas = bnkit::cohort::GivenAtlas::built_in(name).unwrap().atlas;
        let digits = name.trim_start_matches(char::is_alphabetic).split('_').next().unwrap();
        assert_eq!(atlas.names.len(), digits.parse::<usize>().unwrap(), "{name}");
        assert_eq!(atlas.centres.is_empty(), name == "neuromark53", "{name}");
        let networks = &atlas.groupings[0].1;
        let member_count: usize = networks.iter().map(|network| network.regions.len()).sum();
        assert_eq!(member_count, atlas.names.len(), "{name}");
        if name.starts_with("schaefer") {
            assert_eq!(networks.len(), if name.ends_with("_17") { 17 } else { 7 }, "{name}");
            for (region, centre) in atlas.names.iter().zip(&atlas.centres) {
                assert_eq!(region.contains("_LH_"), centre[0] < 0.0, "{region}");
            }
        }
    }
}

#[test]
fn an_atlas_alone_picks_its_columns_of_the_joined_output() {
    let folder = Folder::new();
    write_signals(&folder, "A", 2233);
    for (atlas, columns, first_name) in [
        ("aal116", 0..116, "Precentral_L"),
        ("dosenbach160", 1408..1568, "vmPFC_1"),
        ("power264", 1569..1833, "Uncertain_1"),
        ("schaefer400", 1833..2233, "7Networks_LH_Vis_1"),
    ] {
        let cohort = folder.load("", json!({"atlas": atlas})).unwrap();
        assert_eq!(cohort.atlas.names[0], first_name);
        assert_columns(&cohort, 2233, columns);
    }
    let part = folder.load("", json!({"atlas": "dosenbach160", "regions": "1410-1412"})).unwrap();
    assert_eq!(part.atlas.names, ["aPFC_2", "aPFC_3", "mPFC_4"]);
    let misplaced = json!({"atlas": "dosenbach160", "regions": "1-160"});
    assert_fault(folder.load("", misplaced), &["1409-1568"]);
    assert_fault(folder.load("", json!({"atlas": "schaefer400_17"})), &["400 regions", "2233"]);
    write_signals(&folder, "B", 1568);
    assert_eq!(folder.load("", json!({"atlas": "dosenbach160"})).unwrap().size(), 2);
    assert_fault(folder.load("", json!({"atlas": "power264"})), &["ROISignals_B", "1568"]);
}

#[test]
fn an_order_key_places_surfaces_and_volumes() {
    let folder = Folder::new();
    write_signals(&folder, "A", 30 + 100 + 115);
    let mut aal = up_to(116);
    aal.remove(1);
    let masks = [
        ("fsaverage5_lh_HCP-MMP1.label.gii", up_to(30)),
        ("fsaverage5_lh_Schaefer2018_100Parcels_7Networks_order.label.gii", up_to(50)),
        ("fsaverage5_rh_Schaefer2018_100Parcels_7Networks_order.label.gii", up_to(50)),
        ("aal.nii", aal),
    ];
    write_key(&folder, "ROI_OrderKey", &masks);
    assert_columns(&folder.load("", json!({"atlas": "schaefer100"})).unwrap(), 245, 30..130);
    let aal = folder.load("", json!({"atlas": "aal116"})).unwrap();
    assert_columns(&aal, 245, 130..245);
    assert_eq!(aal.atlas.names[..2], ["Precentral_L", "Frontal_Sup_L"]);
    let first = json!({"atlas": "aal116", "regions": "1-116"});
    assert_fault(folder.load("", first), &["not atlas 'aal116'", "aal.nii (131-245)"]);
    assert_fault(folder.load("", json!({"atlas": "power264"})), &["No mask", "HCP-MMP1"]);
    let surface = json!({"atlas": "schaefer100_17", "regions": "31-130"});
    assert_fault(folder.load("", surface), &["No mask", "7Networks"]);
    write_signals(&folder, "B", 246);
    assert_fault(folder.load("", json!({"atlas": "aal116"})), &["ROISignals_B", "246 columns"]);
}

#[test]
fn centres_come_from_dpabi_unless_they_are_each_persons_own() {
    let folder = Folder::new();
    let centres = noise(8, 6, 2) * 30.0;
    let write = |id: &str, centres: Array2<f64>| {
        write_signals(&folder, id, 8);
        let name = format!("{SIGNALS}/ROI_CenterOfMass_{id}.mat");
        folder.mat(&name, vec![("ROICenter", array(centres))]);
    };
    write("A", centres.clone());
    let atlas = folder.load("", json!({"regions": "3-5"})).unwrap().atlas;
    assert_near(atlas.centres.as_flattened(), centres.slice(ndarray::s![2..5, ..3]), 0.0);
    write("B", centres + 9.0);
    assert!(folder.load("", json!({})).unwrap().atlas.centres.is_empty());
}

/// A MAT file with DPABI's cell array of name, label and centre, in rows.
fn write_label_table(
    folder: &Folder,
    name: &str,
    rows: &[(String, [f64; 3])],
) -> std::path::PathBuf {
    let names = rows.iter().map(|(name, _)| Node::of(name));
    let labels = (0..rows.len()).map(|label| Node::Number(label as f64));
    let centres = rows.iter().map(|(_, centre)| array(ndarray::arr1(centre)));
    let cells = Node::List(names.chain(labels).chain(centres).collect());
    let path = folder.mat(name, vec![("Reference", cells)]);
    // The writer makes a compressed column of cells. Unpacked, it gets two other dimensions.
    let written = std::fs::read(&path).unwrap();
    let mut bytes = written[..128].to_vec();
    flate2::read::ZlibDecoder::new(&written[136..]).read_to_end(&mut bytes).unwrap();
    bytes[160..168].copy_from_slice([rows.len() as u32, 3].map(u32::to_le_bytes).as_flattened());
    folder.write(name, bytes)
}

#[test]
fn dpabi_label_tables_lose_their_background_and_absent_labels() {
    let folder = Folder::new();
    let row = |label: usize| (format!("R{label}"), [label as f64, 80.0, 70.0]);
    let mut rows: Vec<_> = (0..=20).map(row).collect();
    rows[0] = ("Unclassified".into(), [0.0; 3]);
    write_signals(&folder, "A", 20);
    let like_jhu = write_label_table(&folder, "JHU_Labels.mat", &rows);
    let atlas = folder.load("", json!({"atlas": like_jhu})).unwrap().atlas;
    assert_eq!(atlas.names[0], "R1");
    assert!(atlas.centres.is_empty(), "voxel numbers are no coordinates");

    rows[1].1[0] = -40.0;
    rows[2].1 = [0.0; 3];
    let like_aal3 = json!({"atlas": write_label_table(&folder, "AAL3_Labels.mat", &rows)});
    write_signals(&folder, "A", 19);
    assert_eq!(folder.load("", like_aal3.clone()).unwrap().atlas.names[..2], ["R1", "R3"]);
    // Coarser voxels lose small regions too, and then only the key tells which.
    write_signals(&folder, "A", 3);
    assert_fault(folder.load("", like_aal3.clone()), &["the data 3"]);
    write_key(&folder, "ROI_OrderKey_A", &[("AAL3.nii", vec![1, 4, 20])]);
    assert_eq!(folder.load("", like_aal3).unwrap().atlas.names, ["R1", "R4", "R20"]);
}

#[test]
fn a_bare_list_of_components_picks_them() {
    let folder = Folder::new();
    let list = folder.write("Neuromark_fMRI_3.0.txt", "4\r\n14\r\n98\r\n12\r\n");
    folder.mat("out/s_ica_c1-1.mat", vec![("tc", array(noise(12, 100, 1)))]);
    let cohort = folder.load("out", json!({"atlas": list})).unwrap();
    assert_eq!(cohort.atlas.names, ["4", "14", "98", "12"]);
    assert_columns(&cohort, 100, [3, 13, 97, 11]);
    let picked = from_series(&[noise(12, 4, 1)], json!({"atlas": list})).unwrap();
    assert_eq!(picked.atlas.names, cohort.atlas.names);
}

#[test]
fn a_doubtful_atlas_is_refused() {
    let folder = Folder::new();
    let name = "func/sub-1_seg-Schaefer2018100Parcels17Networks_timeseries.tsv";
    folder.write(name, text(noise(12, 100, 1).view(), "\t"));
    assert_fault(folder.load("", json!({"atlas": "schaefer100"})), &["17 networks"]);
    assert!(folder.load("", json!({"atlas": "schaefer100_17"})).is_ok());
    for (rows, fault) in
        [("a,1,2,3\nb,1o,2,3\n", "coordinate '1o'"), ("a,1,2,3\n,1,2,3\n", "no name")]
    {
        let atlas = folder.write("atlas.csv", format!("name,x,y,z\n{rows}"));
        assert_fault(from_series(&[noise(12, 2, 1)], json!({"atlas": atlas})), &[fault]);
    }
}
