// Paints what app/report/documents/drawing.py lays out in a unit square.
#let quiet = rgb("#566372")
#let faint = rgb("#dde3e9")
#let dashes = (solid: none, dash: (3pt, 2pt), dot: (1pt, 2pt), dashdot: (3pt, 2pt, 1pt, 2pt))

#let cross(paint) = box(width: 5pt, height: 5pt, {
  place(line(start: (0pt, 0pt), end: (5pt, 5pt), stroke: 1.1pt + paint))
  place(line(start: (0pt, 5pt), end: (5pt, 0pt), stroke: 1.1pt + paint))
})

#let key((name, colour, kind)) = {
  let paint = rgb(colour)
  let sign = if kind == "cross" { cross(paint) } else if kind == "dot" { circle(radius: 2.5pt, fill: paint) } else if kind == "bar" {
    rect(width: 10pt, height: 5pt, fill: paint)
  } else { line(length: 14pt, stroke: (paint: paint, thickness: 1.2pt, dash: dashes.at(kind))) }
  box(grid(columns: 2, gutter: 3pt, align: horizon, sign, name))
}

#let paint-shape(shape, at) = {
  let (kind, colour, ..rest) = shape
  let paint = rgb(colour)
  let (x, y) = if kind == "line" { (0pt, 0pt) } else { at(rest.first()) }
  if kind == "line" {
    let (points, dash, width) = rest
    let stroke = (paint: paint, thickness: width * 1pt, dash: dashes.at(dash))
    place(curve(stroke: stroke, curve.move(at(points.first())), ..points.slice(1).map(p => curve.line(at(p)))))
  } else if kind == "dot" {
    let radius = rest.last() * 1pt
    place(dx: x - radius, dy: y - radius, circle(radius: radius, fill: paint))
  } else if kind == "cross" {
    place(dx: x - 2.5pt, dy: y - 2.5pt, cross(paint))
  } else if kind == "bar" {
    let (right, bottom) = at(rest.last())
    place(dx: x, dy: y, rect(width: right - x, height: bottom - y, fill: paint, stroke: 0.5pt + white))
  } else if rest.at(1) != "" {
    let (dx, dy, side) = (above: (-50pt, -9pt, center), below-left: (-100pt, 3pt, right), on: (-50pt, -2.5pt, center)).at(rest.last())
    place(dx: x + dx, dy: y + dy, box(width: 100pt, align(side, text(fill: paint, rest.at(1)))))
  }
}

#let chart(drawn) = layout(room => {
  set text(size: 7pt, fill: quiet)
  set par(leading: 2pt)
  let labels = calc.max(0pt, ..drawn.y.ticks.map(tick => measure(tick.last()).width))
  let widest(label) = calc.max(0pt, ..label.split().map(word => measure(word).width))
  // A label is centred on its tick, so the plot leaves room at each end for those that would stick out.
  let overhangs = drawn.x.ticks.map(((x, label)) => widest(label) / 2 - x * room.width / 2)
  let margin = calc.max(labels + if drawn.y.title == "" { 6pt } else { 17pt }, ..overhangs)
  let (head, height) = (11pt, drawn.height * 1pt - 38pt)
  let marks = drawn.x.ticks.map(tick => tick.first()).sorted()
  let gap = calc.min(1, ..marks.windows(2).map(((a, b)) => b - a).filter(each => each > 0))
  let width = calc.min(room.width - margin - 4pt, ..drawn.x.ticks.filter(tick => tick.first() > 0.5).map(((x, label)) => (room.width - margin - widest(label) / 2) / x))
  let at((x, y)) = (margin + x * width, head + (1 - y) * height)
  let size(lines, (x, label)) = {
    let free = calc.min(lines * gap * width - 3pt, 2 * (room.width - at((x, 0)).first()), 2 * at((x, 0)).first())
    calc.max(widest(label), calc.min(measure(label).width, free)) + 0.1pt
  }
  // Labels take turns on the fewest lines on which each clears the next.
  let is_clear(lines) = drawn.x.ticks.zip(drawn.x.ticks.slice(calc.min(lines, marks.len()))).all(((one, next)) => {
    (size(lines, one) + size(lines, next)) / 2 + 2pt <= calc.abs(next.first() - one.first()) * width
  })
  let lines = 1
  while not is_clear(lines) { lines += 1 }
  let slot = size.with(lines)
  let drop = calc.max(0pt, ..drawn.x.ticks.map(tick => measure(tick.last(), width: slot(tick)).height)) + 3pt
  let ticks = calc.min(lines, drawn.x.ticks.len()) * drop - 3pt
  if drawn.legend.len() > 0 {
    let keys = drawn.legend.map(key).join(h(10pt))
    let indent = calc.max(0pt, calc.min(margin, room.width - measure(keys).width - 1pt))
    block(below: 0pt, inset: (left: indent, bottom: if drawn.has_label_above { 6pt } else { 0pt }), keys)
  }
  block(above: 0pt, width: 100%, height: head + height + ticks + 17pt, {
    for (y, label) in drawn.y.ticks {
      if drawn.y.grid { place(line(start: at((0, y)), end: at((1, y)), stroke: 0.4pt + faint)) }
      place(dy: at((0, y)).last() - 2.5pt, box(width: margin - 4pt, align(right, label)))
    }
    for (n, (x, label)) in drawn.x.ticks.enumerate() {
      if drawn.x.grid { place(line(start: at((x, 0)), end: at((x, 1)), stroke: 0.4pt + faint)) }
      let own = slot((x, label))
      place(dx: at((x, 0)).first() - own / 2, dy: head + height + 4pt + calc.rem(n, lines) * drop, box(width: own, align(center, label)))
    }
    place(bottom, dx: margin, box(width: width, align(center, drawn.x.title)))
    place(dy: head, rotate(-90deg, reflow: true, box(width: height, align(center, drawn.y.title))))
    for shape in drawn.shapes { paint-shape(shape, at) }
  })
})
