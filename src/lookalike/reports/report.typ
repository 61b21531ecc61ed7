// Sets a `Report` of layout.py.

#let report = json(bytes(sys.inputs.content))
#let (ink, quiet, rule) = (rgb("#1b2330"), rgb("#566072"), rgb("#d9dee7"))
#let risks = (high: rgb("#b42318"), medium: rgb("#9a5b00"), low: rgb("#1a7340"))

#set document(title: report.title, author: report.author)
#set text(font: ("Noto Sans", "Segoe UI", "Helvetica Neue", "DejaVu Sans"), size: 9pt, fill: ink)
#set par(leading: 0.65em, spacing: 0.9em)
#set page(
  paper: "a4",
  margin: (x: 18mm, y: 20mm),
  footer: context text(7.5pt, quiet, grid(
    columns: (1fr, auto),
    column-gutter: 1em,
    report.title, counter(page).display("1 / 1", both: true),
  )),
)
#show heading: set text(12pt)
#show heading: set block(below: 3mm)
// A path or a code has no spaces to break at.
#show regex("[!-~]{28,}"): it => it.text.clusters().chunks(8).map(array.join).join(sym.zws)

#let facts(pairs) = if pairs != () {
  grid(
    columns: (24mm, 1fr),
    column-gutter: 3mm,
    row-gutter: 0.7em,
    ..pairs.map(((label, value)) => (text(quiet, label), par(value))).flatten(),
  )
}

#let notices(texts) = for each in texts {
  block(width: 100%, inset: 2mm, radius: 1mm, fill: rgb("#fff8e6"), stroke: 0.5pt + rgb("#e9c77b"), each)
}

#let side(mark, caption) = stack(
  spacing: 1.2mm,
  block(width: 30mm, height: 25mm, inset: 1.5mm, stroke: 0.5pt + rule, clip: true, align(center + horizon, {
    if mark.picture != none {
      image(str(mark.picture) + ".jpg", width: 100%, height: 100%, fit: "contain", alt: caption)
    } else {
      strong(text(if mark.words.clusters().len() < 12 { 10pt } else { 7.5pt }, mark.words))
    }
  })),
  align(center, text(7pt, quiet, caption)),
)

#let hit(query, row) = {
  let pair = if query.picture != none or query.words != "" { (side(query, "Searched"),) } else { () }
  pair.push(side(row.mark, "Found"))
  block(above: 3mm, below: 2mm, sticky: true, breakable: row.note.len() > 1500, {
    line(length: 100%, stroke: 0.5pt + rule)
    grid(
      columns: (30mm,) * pair.len() + (1fr,),
      column-gutter: 3mm,
      ..pair,
      {
        grid(
          columns: (auto, 1fr, auto),
          column-gutter: 2mm,
          text(11pt, quiet, str(row.rank) + "."),
          align(left, text(11pt, strong(row.name))),
          if row.risk != "" { text(risks.at(row.risk), strong(upper(row.risk + " risk"))) },
        )
        par(text(quiet, row.summary))
        par((row.likeness, row.reason).join(" "))
        if row.note != "" {
          block(inset: (left: 2.5mm, y: 1mm), stroke: (left: 1.5pt + risks.at(row.risk, default: quiet)), row.note)
        }
      },
    )
  })
  set text(8pt)
  for record in row.records { block(facts(record)) }
}

#block(below: 5mm, text(19pt, strong(report.title)))
#facts(report.cover + report.facts)
#notices(report.notices)
#par(text(8pt, quiet, report.preamble))

#let opening(title) = {
  block(above: 8mm, below: 2.5mm, sticky: true, line(length: 100%, stroke: 1.2pt + ink))
  heading(title)
}

#for section in report.sections {
  opening(section.heading)
  block(sticky: true, facts(section.facts))
  notices(section.notices)
  for row in section.rows { hit(section.query, row) }
  if section.outcome != "" {
    if section.query.picture != none { block(width: 30mm, side(section.query, "Searched")) }
    par(section.outcome)
  }
}

#if report.quiet != () {
  opening("Checked, with nothing to report")
  grid(columns: (1fr,) * 3, column-gutter: 4mm, row-gutter: 0.7em, ..report.quiet)
}
