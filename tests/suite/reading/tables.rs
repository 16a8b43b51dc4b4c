//! Participants tables, as text and as workbooks.

use std::io::{Cursor, Write};

use bnkit::api;
use bnkit::base::{Node, Result};
use serde_json::{Value, json};

use crate::support::*;

/// The description of the cohort with this table, provided that its labels can be used.
fn info_with_table(folder: &Folder, table: &str, options: Value) -> Result<Node> {
    let table = folder.write("table.csv", table);
    let cohort = folder.load("data", and(json!({"participants": table}), options))?;
    cohort.labelled()?.outcome()?;
    Ok(api::inspect(&cohort))
}

#[test]
fn tables_saved_any_way_give_the_same_result() {
    let folder = Folder::study(12);
    let result = |table: &str| {
        let table = folder.write("people.csv", table);
        let cohort = folder.load("data", json!({"participants": table, "covariates": "age"}));
        evaluate(&cohort.unwrap(), json!({"model": "linear", "folds": 2}))
    };
    let clean = folder.read("people.csv");
    let expected = result(&clean);
    let (header, rows) = clean.split_once('\n').unwrap();
    let reversed = format!("{header}\n{}\n", rows.lines().rev().collect::<Vec<_>>().join("\n"));
    let from_german_excel = format!(
        "\u{feff}My study;;;\r\n;;;\r\n{}\r\n\r\n{}",
        header.replace(',', ";"),
        rows.replace(',', ";").replace('\n', ",0\r\n")
    );
    let typed_by_hand =
        clean.replace(',', "\t").replacen("ASD", "asd ", 1).replacen("ASD", "Asd", 1);
    for variant in [reversed, from_german_excel, typed_by_hand] {
        assert_eq!(result(&variant), expected, "{variant}");
    }
    let bare_numbers = clean.replace("sub-0", "").replace("sub-", "");
    assert_eq!(result(&bare_numbers).find("predictions"), expected.find("predictions"));
}

#[test]
fn unmatched_rows_files_and_labels_are_named() {
    let table = "id,group\nsub-1,HC\nsub-2,ASD\nsub-3,\nsub-4,n/a\nsub-50,HC\n";
    let info = info_with_table(&Folder::study(5), table, json!({})).unwrap();
    assert_eq!(info.texts("subjects.ids"), ["sub-1", "sub-2"]);
    assert_eq!(info.texts("data.rows_without_data"), ["sub-50"]);
    assert_eq!(info.texts("data.data_without_rows"), ["sub-05"]);
    let reasons: Vec<&str> =
        info.items("excluded").iter().map(|person| person.text("reason")).collect();
    assert_eq!(reasons, ["no label", "no label", "no row in the table"]);
}

#[test]
fn the_positive_class_is_never_guessed() {
    let folder = Folder::study(2);
    let positive = |a: &str, b: &str, options| {
        info_with_table(&folder, &format!("id,diagnosis\n1,{a}\n2,{b}\n"), options)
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

/// An `.xlsx` file from each sheet's name and its comma-separated lines.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let mut names = String::new();
    let mut links = String::new();
    for (index, (name, lines)) in sheets.iter().enumerate() {
        let path = format!("worksheets/{index}.xml");
        names += &format!(r#"<sheet name="{name}" r:id="r{index}"/>"#);
        links += &relationship(&format!("r{index}"), "worksheet", &path);
        add(&format!("xl/{path}"), worksheet(lines));
    }
    let book_link = relationship("w", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", format!("<Relationships>{book_link}</Relationships>"));
    add("xl/workbook.xml", format!("<workbook><sheets>{names}</sheets></workbook>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    zip.finish().unwrap().into_inner()
}

fn relationship(id: &str, kind: &str, target: &str) -> String {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    format!(r#"<Relationship Id="{id}" Type="{KINDS}/{kind}" Target="{target}"/>"#)
}

fn worksheet(lines: &str) -> String {
    let cell = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
    let row = |line: &str| format!("<row>{}</row>", line.split(',').map(cell).collect::<String>());
    let rows: String = lines.lines().map(row).collect();
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

#[test]
fn sheets_are_stacked_merged_or_passed_over() {
    let folder = Folder::study(3);
    let load = |sheets: &[(&str, &str)], options| {
        let book = folder.write("book.xlsx", workbook(sheets));
        folder.load("data", and(json!({"participants": book}), options))
    };
    let by_group =
        [("MDD", "Patients\nID,Age,HAMD\nsub-2,30,21"), ("Controls", "ID,Age\nsub-1,31\nsub-3,32")];
    let info = api::inspect(&load(&by_group, json!({})).unwrap());
    assert_eq!(info.texts("subjects.labels"), ["Controls", "MDD", "Controls"]);
    assert_eq!(info.text("positive"), "MDD");
    let noted = load(&[("Notes", "ID,note\nsub-2,late"), by_group[0], by_group[1]], json!({}));
    assert_eq!(api::inspect(&noted.unwrap()).texts("subjects.labels")[1], "MDD");
    let people = ("People", "ID,group\n1,HC\n2,SZ");
    for notes in ["Scanner,Field\nTrio,3", "Variable,Meaning\nID,who\ngroup,HC or SZ", "Draft"] {
        let info = api::inspect(&load(&[("Notes", notes), people], json!({})).unwrap());
        assert_eq!(info.text("positive"), "SZ");
        assert!(info.items("data.rows_without_data").is_empty());
        assert_says(&info, "summary", "were passed over: Notes");
    }
    let scores =
        load(&[("Scores", "Subject,PANSS,group\nsub-2,70,SZ\nsub-1,31,"), people], json!({}))
            .unwrap();
    assert_eq!(scores.column(scores.find_column("PANSS").unwrap()).cells, ["31", "70", ""]);
    let two_waves = [people, ("Later", "ID,group\n1,SZ")];
    assert_fault(load(&two_waves, json!({})), &["several rows", "'sheet'"]);
    assert!(load(&two_waves, json!({"sheet": "People"})).is_ok());
}

#[test]
fn every_spreadsheet_error_is_missing() {
    let folder = Folder::study(3);
    for error in ["#NULL!", "#DIV/0!", "#NAME?", "#N/A", "#WERT!", "#NV", "Err:502", "#####"] {
        let table = format!("id,group\n1,{error}\n2,HC\n3,#1\n");
        let info = info_with_table(&folder, &table, json!({})).unwrap();
        assert_eq!(info.texts("classes"), ["HC", "#1"], "{error}");
    }
}
