//! Awkward input, and the right result for each kind.

use std::io::Write;

use bnkit::api;
use bnkit::base::Node;
use ndarray::{Array2, Array3};
use serde_json::json;

use crate::support::*;

fn with_table(
    folder: &Folder,
    table: &str,
    options: serde_json::Value,
) -> bnkit::base::Result<Node> {
    let cohort = folder
        .load("data", and(json!({"participants": folder.write("table.csv", table)}), options))?;
    cohort.labelled()?.outcome().map(|_| cohort.info())
}

#[test]
fn empty_regions_are_filled_and_mostly_empty_people_left_out() {
    let mut series: Vec<Array2<f64>> =
        (0..24).map(|person| noise(30 + person as usize, 10, person)).collect();
    [0.0, 7.1, f64::NAN]
        .into_iter()
        .enumerate()
        .for_each(|(person, value)| series[person].column_mut(3).fill(value));
    series[3].slice_mut(ndarray::s![.., ..2]).fill(0.0);
    series[4].slice_mut(ndarray::s![.., ..3]).fill(0.0);
    let cohort = from_series(&series, json!({"labels": alternating(24), "site": (0..24).map(|person| person / 12).collect::<Vec<_>>()})).unwrap();
    let info = cohort.info();
    assert_eq!(
        (info.text("excluded.0.id"), info.text("excluded.0.reason"), info.items("excluded").len()),
        ("5", "3 of 10 regions are missing", 1)
    );
    assert!((1..=3).all(|person| {
        info.texts("warnings")
            .iter()
            .any(|warning| warning.starts_with(&format!("{person}: no signal in 4;")))
    }));
    assert_eq!(info.values("time_points")[22], 53.0);
    for model in MODELS {
        let result = evaluate(&cohort, and(small(model), json!({"folds": 3, "harmonise": true})));
        assert!(
            ["predictions.probability", "explanation.edge_scores"]
                .iter()
                .all(|key| result.values(key).iter().all(|value| value.is_finite()))
        );
    }
}

#[test]
fn a_constant_edge_gives_no_nan() {
    let mut values = noise(30, 15, 1);
    values.column_mut(2).fill(1.0);
    let cohort = from_edges(
        &values,
        json!({"labels": alternating(30), "site": (0..30).map(|person| person / 15).collect::<Vec<_>>()}),
    );
    let result = evaluate(
        &cohort,
        and(small("kdbrain"), json!({"connectivity": "pearson", "harmonise": true})),
    );
    assert!(result.values("predictions.probability").iter().all(|value| value.is_finite()));
    assert!(
        api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 2}), None)
            .unwrap()
            .0
            .values("biclusters.strength")
            .iter()
            .all(|value| value.is_finite())
    );
}

#[test]
fn the_odd_file_and_the_broken_line_are_named() {
    let folder = Folder::new();
    [4, 5, 5].into_iter().enumerate().for_each(|(person, width)| {
        drop(folder.write(&format!("a/p{person}.txt"), text(noise(9, width, 1).view(), " ")))
    });
    assert_fault(folder.load("a", json!({})), &["p0.txt has 4 regions", "has 5"]);
    folder.write("b/p1.txt", text(noise(9, 5, 1).view(), "\t"));
    folder.write("b/p2.txt", text(noise(9, 5, 2).view(), "\t") + "0.5\t0.");
    assert_fault(folder.load("b", json!({})), &["p2.txt", "line 10 has 2 values"]);
}

#[test]
fn tables_saved_any_way_give_the_same_result() {
    let folder = Folder::study(12);
    let clean = folder.read("people.csv");
    let result = |table: &str| {
        evaluate(
            &folder
                .load(
                    "data",
                    json!({"participants": folder.write("people.csv", table), "covariates": "age"}),
                )
                .unwrap(),
            json!({"model": "linear", "folds": 2}),
        )
    };
    let (expected, (header, rows)) = (result(&clean), clean.split_once('\n').unwrap());
    for variant in [
        format!("{header}\n{}\n", rows.lines().rev().collect::<Vec<_>>().join("\n")),
        format!(
            "\u{feff}My study;;;\r\n;;;\r\n{}\r\n\r\n{}",
            header.replace(',', ";"),
            rows.replace(',', ";").replace('\n', ",0\r\n")
        ),
        clean.replace(',', "\t").replacen("ASD", "asd ", 1).replacen("ASD", "Asd", 1),
    ] {
        assert_eq!(result(&variant), expected, "{variant}");
    }
    assert_eq!(
        result(&clean.replace("sub-0", "").replace("sub-", "")).find("predictions"),
        expected.find("predictions")
    );
}

#[test]
fn unmatched_rows_files_and_labels_are_named() {
    let info = with_table(
        &Folder::study(5),
        "id,group\nsub-1,HC\nsub-2,ASD\nsub-3,\nsub-4,n/a\nsub-50,HC\n",
        json!({}),
    )
    .unwrap();
    assert_eq!(
        (
            info.texts("subjects.ids"),
            info.texts("data.rows_without_data"),
            info.texts("data.data_without_rows")
        ),
        (vec!["sub-1", "sub-2"], vec!["sub-50"], vec!["sub-05"])
    );
    assert_eq!(
        info.items("excluded").iter().map(|one| one.text("reason")).collect::<Vec<_>>(),
        ["no label", "no label", "no row in the table"]
    );
}

#[test]
fn the_positive_class_is_never_guessed() {
    let folder = Folder::study(2);
    let positive = |a: &str, b: &str, options| {
        with_table(&folder, &format!("id,diagnosis\n1,{a}\n2,{b}\n"), options)
            .map(|info| info.text("positive").to_owned())
    };
    for (a, b) in [("1", "2"), ("1", "-1"), ("A", "B")] {
        assert_fault(positive(a, b, json!({})), &["'positive'"]);
        assert_eq!(positive(a, b, json!({"positive": a})).unwrap(), a);
    }
    for control in ["0", "HC", "tc", "TD", "NC", "Control"] {
        assert_eq!(positive("1", control, json!({})).unwrap(), "1");
    }
}

#[test]
fn many_numbers_are_a_measure_and_missing_codes_are_missing() {
    let cohort =
        |labels: Vec<usize>| from_edges(&noise(30, 6, 1), json!({"labels": labels})).outcome();
    assert!(cohort((0..30).collect()).unwrap().classes.is_empty());
    assert_fault(cohort((0..30).map(|person| person % 8).collect()), &["target"]);
    let cohort =
        from_edges(&noise(5, 6, 1), json!({"columns": {"iq": [-9999, "n/a", "NA", "", 100]}}));
    assert_eq!(cohort.column(0).cells, ["", "", "", "", "100"]);
}

#[test]
fn fisher_z_is_recognised_and_converted_once() {
    let (folder, mut r) = (Folder::new(), correlations(&noise(20, 5, 1)));
    let load = |matrix: &Array2<f64>, options| {
        folder
            .write("m.txt", text(matrix.view(), ","))
            .exists()
            .then(|| folder.load("m.txt", options))
            .unwrap()
    };
    let infinite = load(&r.mapv(f64::atanh), json!({})).unwrap();
    assert_edges(&infinite, 0, &r);
    assert!(infinite.record.assumptions[0].contains("diagonal is infinite"));
    assert_edges(
        &load(&(&r * noise(5, 1, 2).abs().dot(&noise(5, 1, 2).abs().t())), json!({})).unwrap(),
        0,
        &r,
    );
    r.diag_mut().fill(0.0);
    assert_edges(&load(&r, json!({"values": "z"})).unwrap(), 0, &r.mapv(f64::tanh));
    (r[[0, 1]], r[[1, 0]]) = (1.3, 1.3);
    let beyond = load(&r, json!({})).unwrap();
    assert_edges(&beyond, 0, &r.mapv(f64::tanh));
    assert!(
        beyond.record.scale == bnkit::cohort::Scale::Z
            && beyond.record.assumptions[0].contains("1.3")
    );
    assert_fault(load(&r, json!({"values": "r"})), &["1.3"]);
}

#[test]
fn a_triangle_is_mirrored_and_a_directed_matrix_refused() {
    let (folder, r) = (Folder::new(), correlations(&noise(20, 5, 1)));
    for keep in [usize::lt, usize::gt] {
        folder.write(
            "half.txt",
            text(
                Array2::from_shape_fn((5, 5), |(a, b)| if keep(&a, &b) { r[[a, b]] } else { 0.0 })
                    .view(),
                " ",
            ),
        );
        assert_edges(&folder.load("half.txt", json!({})).unwrap(), 0, &r);
    }
    folder.write("directed.txt", text((noise(5, 5, 3) * 0.1).view(), " "));
    assert_fault(folder.load("directed.txt", json!({})), &["asymmetric"]);
    // Among other time series, one with as many time points as regions is one too.
    folder.write("series/a.txt", text(noise(5, 5, 3).view(), " "));
    folder.write("series/b.txt", text(noise(8, 5, 4).view(), " "));
    assert_edges(&folder.load("series", json!({})).unwrap(), 0, &correlations(&noise(5, 5, 3)));
}

#[test]
fn stacks_need_a_variable_and_by_position() {
    let (folder, matrices): (_, Vec<_>) =
        (Folder::new(), (0..5).map(|person| correlations(&noise(20, 5, person))).collect());
    let first = Array3::from_shape_fn((5, 5, 5), |(person, a, b)| matrices[person][[a, b]]);
    folder.mat(
        "both.mat",
        vec![("first", first.clone().into()), ("last", first.permuted_axes([1, 2, 0]).into())],
    );
    assert_fault(
        folder.load("both.mat", json!({})),
        &["first (5 x 5 x 5), last (5 x 5 x 5)", "'variable'"],
    );
    let table = folder.write("t.csv", "id,group\ne,HC\nd,SZ\nc,HC\nb,SZ\na,HC\n");
    for variable in ["first", "last"] {
        assert_fault(
            folder.load("both.mat", json!({"variable": variable, "participants": table})),
            &["--by-position"],
        );
        let cohort = folder
            .load(
                "both.mat",
                json!({"variable": variable, "participants": table, "by_position": true}),
            )
            .unwrap();
        assert_edges(&cohort, 3, &matrices[3]);
        assert_eq!(ids(&cohort), ["e", "d", "c", "b", "a"]);
    }
}

#[test]
fn copies_of_one_scan_share_a_fold() {
    let mut values = noise(20, 10, 1);
    let copy = values.row(2).to_owned();
    values.row_mut(15).assign(&copy);
    let result = evaluate(
        &from_edges(&values, json!({"labels": alternating(20)})),
        json!({"model": "linear", "repeats": 5}),
    );
    assert!(
        result.text("warnings.0").starts_with("16, 3 hold the same data")
            && result.values("folds.fold_index").chunks(20).all(|folds| folds[2] == folds[15])
    );
}

#[test]
fn an_atlas_may_start_with_background_but_must_otherwise_fit() {
    let folder = Folder::study(2);
    let names = |first: &str| {
        folder.load("data", json!({"regions": "1-3", "atlas": folder.write("atlas.tsv", format!("index\tname\n0\t{first}\n1\ta\n2\tb\n3\tc\n"))})).map(|cohort| cohort.atlas.names.clone())
    };
    assert_eq!(names("Background").unwrap(), ["a", "b", "c"]);
    assert_fault(names("Insula"), &["4 regions", "data 3"]);
}

/// A workbook with inline text cells.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let mut add = |name: &str, text: String| {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .map(|()| zip.write_all(text.as_bytes()))
            .unwrap()
            .unwrap()
    };
    let each = |line: &dyn Fn(usize, &str) -> String| {
        sheets.iter().enumerate().map(|(at, (name, _))| line(at, name)).collect::<String>()
    };
    let link = |id: String, kind: &str, target: &str| {
        format!(
            r#"<Relationship Id="{id}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    add(
        "_rels/.rels",
        format!(
            "<Relationships>{}</Relationships>",
            link("w".into(), "officeDocument", "xl/workbook.xml")
        ),
    );
    add(
        "xl/workbook.xml",
        format!(
            "<workbook><sheets>{}</sheets></workbook>",
            each(&|at, name| format!(r#"<sheet name="{name}" r:id="r{at}"/>"#))
        ),
    );
    add(
        "xl/_rels/workbook.xml.rels",
        format!(
            "<Relationships>{}</Relationships>",
            each(&|at, _| link(format!("r{at}"), "worksheet", &format!("worksheets/{at}.xml")))
        ),
    );
    for (at, (_, rows)) in sheets.iter().enumerate() {
        let row = |row: &str| {
            format!(
                "<row>{}</row>",
                row.split(',')
                    .map(|cell| format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#))
                    .collect::<String>()
            )
        };
        add(
            &format!("xl/worksheets/{at}.xml"),
            format!(
                "<worksheet><sheetData>{}</sheetData></worksheet>",
                rows.lines().map(row).collect::<String>()
            ),
        );
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn sheets_are_stacked_or_listed() {
    let folder = Folder::study(3);
    let load = |sheets: &[(&str, &str)], options| {
        folder.load(
            "data",
            and(json!({"participants": folder.write("book.xlsx", workbook(sheets))}), options),
        )
    };
    let info = load(
        &[
            ("MDD", "Patients\nID,Age,HAMD\nsub-2,30,21"),
            ("Controls", "ID,Age\nsub-1,31\nsub-3,32"),
        ],
        json!({}),
    )
    .unwrap()
    .info();
    assert_eq!(
        (info.texts("subjects.labels"), info.text("positive")),
        (vec!["Controls", "MDD", "Controls"], "MDD")
    );
    let mixed = [("People", "ID,group\n1,HC\n2,SZ"), ("Notes", "Scanner,Field\nTrio,3")];
    assert_fault(load(&mixed, json!({})), &["People, Notes", "'sheet'"]);
    assert_eq!(load(&mixed, json!({"sheet": "People"})).unwrap().info().text("positive"), "SZ");
}

#[test]
fn selection_is_recorded_step_by_step() {
    let folder = Folder::study(16);
    folder.write("data/sub-01.txt", text(noise(20, 12, 77).view(), " "));
    let load = |options| {
        folder.load("data", and(json!({"participants": folder.path("people.csv")}), options))
    };
    let info =
        load(json!({"min_length": 30, "where": ["age < 49", "site=a|B"], "min_per_site": 4}))
            .unwrap()
            .info();
    assert_eq!(
        info.items("data.flow").iter().map(|step| step.number("remaining")).collect::<Vec<_>>(),
        [16.0, 15.0, 14.0, 8.0]
    );
    assert_fault(load(json!({"where": "site=C"})), &["Nobody has 'c'"]);
    assert_fault(load(json!({"where": "age"})), &["age>=18"]);
}

#[test]
fn sources_are_pooled_as_sites_if_their_regions_agree() {
    let (first, second) = (Folder::study(4), Folder::study(2));
    second.write("other/sub-01.txt", text(noise(30, 12, 50).view(), " "));
    second.write("other/sub-02.txt", text(noise(30, 12, 51).view(), " "));
    let tables = [
        first.write("t.csv", "id,group\n1,HC\n2,SZ\n3,HC\n4,SZ\n"),
        second.write("t.csv", "subject,group\n1,SZ\n2,HC\n"),
    ];
    let pool = |options| api::load(&[first.path("data"), second.path("other")], &options, None);
    let info = pool(json!({"participants": tables})).unwrap().info();
    assert_eq!(
        (&info.texts("subjects.ids")[3..], &info.texts("subjects.labels")[3..]),
        (&["data/4", "other/1", "other/2"][..], &["SZ", "SZ", "HC"][..])
    );
    assert_eq!(info.texts("subjects.sites")[3..], ["data", "other", "other"]);
    assert_fault(pool(json!({"participants": tables[0]})), &["one table for each source"]);
    (1..3).for_each(|person| {
        drop(
            second.write(
                &format!("other/sub-0{person}.txt"),
                text(noise(30, 11, person).view(), " "),
            ),
        )
    });
    assert_fault(pool(json!({})), &["11 regions", "12"]);
}

#[test]
fn spreadsheet_leftovers_are_refused_by_name() {
    let folder = Folder::new();
    folder.write("edges.csv", "id,a,b,c\np1,0.1,0.2,0.3\np2,0.3,0.1,0.2\nTotal,0.4,0.3,0.5\n");
    assert_fault(folder.load("edges.csv", json!({"content": "edges"})), &["'Total'", "Remove"]);
    folder.write("series.csv", format!("#DIV/0!,1,2\n{}", text(noise(9, 3, 1).view(), ",")));
    assert!(
        !folder
            .load("series.csv", json!({}))
            .is_ok_and(|one| one.info().texts("regions.names")[0] == "DIV/0!")
    );
    let ages: Vec<_> =
        (0..8).map(|at| if at == 3 { "about 30".into() } else { at.to_string() }).collect();
    let cohort =
        from_edges(&noise(8, 6, 1), json!({"labels": alternating(8), "columns": {"age": ages}}));
    assert_fault(api::compare(&cohort, &json!({}), None), &["age", "about 30"]);
}
