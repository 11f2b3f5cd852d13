//! Reads an array manifest: Illumina's CSV file, or either of sesame's two table layouts.

use super::preview::DELIMITERS;
use crate::genome::Position;
use crate::io::{self, Content, Dialect, Labels, ReadRequest, Record, Row, Sink, Source, Strings};
use crate::memory::{extend, push};
use crate::{Job, ParseError, Result};

/// The column names of each layout: ID, addresses A and B, and colour channel (required), followed
/// by chromosome, position, genome build and CpG island relation (optional).
const LAYOUTS: [&str; 3] = [
    "IlmnID AddressA_ID AddressB_ID Color_Channel CHR MAPINFO Genome_Build \
     Relation_to_UCSC_CpG_Island",
    "Probe_ID address_A address_B channel CpG_chrm CpG_beg",
    "Probe_ID U M col",
];

#[derive(Default)]
pub struct ManifestTable {
    pub ids: Strings,
    /// Each probe's address A, address B (0 for type II) and red channel flag (0 or 1).
    pub probes: Vec<[u32; 3]>,
    /// `chromosomes`, `positions`, `genomes` and `island_relations` are each empty if the manifest
    /// lacks the corresponding column.
    pub chromosomes: Labels,
    pub positions: Vec<Option<Position>>,
    pub genomes: Labels,
    pub island_relations: Labels,
    /// The address and type of each control or genotyping probe.
    pub controls: Vec<(u32, String)>,
    /// The IDs of probes without a valid address or colour channel.
    pub invalid_ids: Strings,
    has_control_section: bool,
}

impl Sink for ManifestTable {
    fn append(&mut self, next: Self) {
        self.ids.append(&next.ids);
        self.invalid_ids.append(&next.invalid_ids);
        self.chromosomes.append(next.chromosomes);
        self.genomes.append(next.genomes);
        self.island_relations.append(next.island_relations);
        extend(&mut self.probes, next.probes.into_iter());
        extend(&mut self.positions, next.positions.into_iter());
        extend(&mut self.controls, next.controls.into_iter());
        self.has_control_section |= next.has_control_section;
    }
}

/// Returns the column names of `source`, and a `ReadRequest` that starts after the header.
fn find_header(source: &Source) -> Result<(Vec<String>, ReadRequest<'static>)> {
    let mut request = ReadRequest { is_ragged: true, ..ReadRequest::default() };
    if let Content::Frame { names } = &source.content {
        return Ok((names.clone(), request));
    }
    let head = source.read_head(DELIMITERS, false)?;
    let is_header = |row: &Row| row.cells.iter().any(|cell| is_match!(cell, "IlmnID|Probe_?ID"));
    let start = head.rows.iter().position(is_header).unwrap_or(0);
    let [Row { line, cells }, rows @ ..] = &head.rows[start..] else {
        return Err(ParseError::Empty.into());
    };
    (request.skip_count, request.dialect) =
        (line + 1, Dialect { delimiter: head.delimiter, ..Dialect::default() });
    // R's `write.table()` writes no header for the row names column. An extra field that is always
    // empty indicates a trailing delimiter instead, unless the first field holds row numbers.
    let rows = rows.iter().take(50);
    let has_row_names = rows.clone().all(|row| row.cells.len() == cells.len() + 1)
        && (rows.clone().any(|row| !row.cells[cells.len()].is_empty())
            || rows.zip(1..).all(|(row, number)| row.cells[0] == number.to_string()));
    Ok((has_row_names.then(String::new).into_iter().chain(cells.clone()).collect(), request))
}

pub fn read_manifest(source: &Source, job: &Job) -> Result<ManifestTable> {
    let (names, request) = find_header(source)?;
    let find = |name: &str| {
        names.iter().position(|actual| {
            actual.eq_ignore_ascii_case(name)
                || actual.eq_ignore_ascii_case(&name.replace("_ID", "ID"))
        })
    };
    let layouts =
        LAYOUTS.map(|layout| layout.split(' ').map(find).chain([None; 4]).collect::<Vec<_>>());
    let required = || LAYOUTS.map(|layout| layout.split(' ').take(4).collect()).into();
    let layout = layouts
        .iter()
        .position(|columns| !columns[..4].contains(&None))
        .ok_or_else(|| ParseError::NotManifest(required()))?;
    let (columns, is_illumina) = (&layouts[layout], layout == 0);
    // Illumina's final control section has the address in the IlmnID column, followed by the type.
    let type_column = columns[0].map(|id| id + 1).filter(|&column| column < names.len());
    let field_count =
        columns.iter().chain([&type_column]).flatten().max().map_or(0, |last| last + 1);
    let request = ReadRequest { names: vec![""; field_count], ..request };
    let (manifest, _) = io::read_records(
        source,
        &request,
        job,
        |record: &Record, manifest: &mut ManifestTable| {
            let get_text = |column: Option<usize>| {
                column.map(|column| record.get_text(column)).unwrap_or_default()
            };
            let get_number = |role: usize| io::parse_number(&get_text(columns[role]), false);
            let get_address =
                |role| get_number(role).ok().and_then(Position::new).map(Position::get);
            let (id, a, b) = (&get_text(columns[0])[..], get_address(1), get_address(2));
            if id == b"[Controls]" || io::is_missing(id) {
                manifest.has_control_section |= id == b"[Controls]";
            } else if is_illumina && id.iter().all(u8::is_ascii_digit) {
                manifest.controls.extend(
                    get_address(0)
                        .map(|address| (address, io::decode_lossy(&get_text(type_column)))),
                );
            } else if id.starts_with(b"ctl") || id.starts_with(b"rs") {
                // sesame encodes the control type in the ID, as in "ctl_10600969_NEGATIVE".
                let kind = io::decode_lossy(&pattern!(r"^ctl_\d*_?").replace(id, b""));
                manifest
                    .controls
                    .extend(a.zip(Some(kind)).into_iter().chain(b.zip(Some(String::new()))));
            } else {
                let probe = match (a, b, get_text(columns[3]).first().map(u8::to_ascii_uppercase)) {
                    (Some(a), Some(b), Some(colour @ (b'G' | b'R'))) => {
                        [a, b, u32::from(colour == b'R')]
                    }
                    (Some(a), None, _) if get_number(2).is_ok_and(f64::is_nan) => [a, 0, 0],
                    _ => return manifest.invalid_ids.push(id),
                };
                push(&mut manifest.probes, probe);
                manifest.ids.push(id)?;
                if let [Some(_), Some(column)] = columns[4..6] {
                    let invalid = |_| ParseError::InvalidValue {
                        column: names[column].clone(),
                        expected: "positions",
                    };
                    push(
                        &mut manifest.positions,
                        Position::new(get_number(5).map_err(invalid)? + f64::from(!is_illumina)),
                    );
                    let labels = [
                        (4, &mut manifest.chromosomes),
                        (6, &mut manifest.genomes),
                        (7, &mut manifest.island_relations),
                    ];
                    labels
                        .into_iter()
                        .filter(|entry| columns[entry.0].is_some())
                        .try_for_each(|(role, labels)| labels.push(&get_text(columns[role])))?;
                }
            }
            Ok(())
        },
    )?;
    let is_complete = manifest.has_control_section && manifest.controls.last().is_some();
    if is_illumina && !is_complete { Err(ParseError::NoControls.into()) } else { Ok(manifest) }
}
