// Draws one sensor into a uPlot. A sensor has three ribbons, "measured", "filled"
// and "interval", each with a low and a high value for every bucket of rows.

// Unpacks what Traces.pack wrote. An absent value is NaN.
function unpackRibbons(sensor) {
  const masks = fromBase64(sensor.masks);
  const values = new DataView(fromBase64(sensor.values).buffer);
  const layers = Array.from({ length: 6 }, () => new Float64Array(masks.length).fill(NaN));
  let offset = 0;
  masks.forEach((mask, i) => {
    for (let k = 0; k < layers.length; k++) {
      if (mask & (1 << k)) {
        layers[k][i] = sensor.centre + sensor.scale * values.getFloat32(offset, true);
        offset += 4;
      } else if (k % 2 === 1) {
        layers[k][i] = layers[k - 1][i];
      }
    }
  });
  const ribbon = (k) => ({ low: layers[2 * k], high: layers[2 * k + 1] });
  return { measured: ribbon(0), filled: ribbon(1), interval: ribbon(2) };
}

const isBlocky = (plot, view) => view.stride > 1 && plot.bbox.width > 2 * (view.last - view.first);

// Reduces a ribbon to unbroken runs of pixel columns, each with the extremes of
// its buckets. A column spans from x to end, which differ once a bucket of many
// rows is wider than a pixel. Runs reach out to the ribbon "anchor" at either end.
function ribbonRuns(plot, view, ribbon, anchor) {
  const runs = [];
  let run = null;
  const add = (i, from) => {
    const x = Math.round(plot.valToPos(view.x[i], "x", true));
    const last = run.at(-1);
    if (last?.x === x) {
      last.low = Math.min(last.low, from.low[i]);
      last.high = Math.max(last.high, from.high[i]);
    } else {
      const end = isBlocky(plot, view) ? Math.round(plot.valToPos(view.x[i] + view.stride * view.step, "x", true)) : x;
      run.push({ x, end, low: from.low[i], high: from.high[i] });
    }
  };
  const canAnchor = (i) => view.stride === 1 && anchor && !Number.isNaN(anchor.low[i] ?? NaN);
  for (let i = view.first; i <= view.last; i++) {
    if (view.breaks.has(i)) run = null;
    if (Number.isNaN(ribbon.low[i])) {
      if (run && canAnchor(i)) add(i, anchor);
      run = null;
      continue;
    }
    if (!run) {
      runs.push((run = []));
      if (!view.breaks.has(i) && canAnchor(i - 1)) add(i - 1, anchor);
    }
    add(i, ribbon);
  }
  return runs;
}

// Upright bars and short joins are far quicker to draw than one jagged outline.
function strokeRuns(plot, runs, colour) {
  const { ctx } = plot;
  const y = (value) => plot.valToPos(value, "y", true);
  const pen = Math.max(1, Math.round(devicePixelRatio));
  ctx.fillStyle = ctx.strokeStyle = colour;
  ctx.lineWidth = 1.3 * pen;
  for (const run of runs) {
    run.forEach((column, i) => {
      const next = run[i + 1];
      const thick = column.high > column.low;
      const block = column.end - column.x;
      if (block || thick || run.length === 1) {
        const width = block || Math.min(next ? next.x - column.x : Infinity, 2 * pen);
        ctx.fillRect(column.x, y(column.high) - pen, width, y(column.low) - y(column.high) + 2 * pen);
      }
      if (block || !next || (thick && next.low <= column.high && next.high >= column.low)) return;
      const rising = next.low > column.high;
      ctx.beginPath();
      ctx.moveTo(column.x, y(rising ? column.high : column.low));
      ctx.lineTo(next.x, y(rising ? next.low : next.high));
      ctx.stroke();
    });
  }
}

function shadeRuns(plot, runs, colour) {
  const { ctx } = plot;
  ctx.fillStyle = colour;
  ctx.globalAlpha = 0.24;
  for (const run of runs) {
    const corners = run.flatMap((column) => [column, { ...column, x: column.end + 1 }]);
    ctx.beginPath();
    for (const corner of corners) ctx.lineTo(corner.x, plot.valToPos(corner.high, "y", true));
    for (const corner of corners.reverse()) ctx.lineTo(corner.x, plot.valToPos(corner.low, "y", true));
    ctx.fill();
  }
  ctx.globalAlpha = 1;
}

// Filled values differ in shape as well as in colour: a strip runs along the
// axis beneath them, and where there is room each has a dot.
function markFilled(plot, view, filled, colour) {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  const dotted = view.stride === 1 && bbox.width / (view.last - view.first) > 3 * unit;
  ctx.fillStyle = colour;
  for (const run of ribbonRuns(plot, view, filled)) {
    ctx.fillRect(run[0].x - unit / 2, bbox.top + bbox.height - 3 * unit, run.at(-1).end - run[0].x + unit, 3 * unit);
    for (const column of dotted ? run : []) {
      ctx.beginPath();
      ctx.arc(column.x, plot.valToPos(column.low, "y", true), 2.3 * unit, 0, 2 * Math.PI);
      ctx.fill();
    }
  }
}

function markEvents(plot, events, colour) {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  ctx.fillStyle = colour;
  for (const event of events) {
    const left = plot.valToPos(event.from, "x", true) - 2 * unit;
    const width = plot.valToPos(event.to, "x", true) + 2 * unit - left;
    ctx.globalAlpha = 0.14;
    ctx.fillRect(left, bbox.top, width, bbox.height);
    ctx.globalAlpha = 1;
    ctx.fillRect(left, bbox.top, width, 3 * unit);
    labelSpan(plot, left, left + width, event.kind, 15);
  }
}

function markDevices(plot, devices, colour) {
  const { ctx, bbox } = plot;
  ctx.fillStyle = colour;
  devices.forEach((device, k) => {
    const left = plot.valToPos(device.from, "x", true);
    if (k > 0) ctx.fillRect(left, bbox.top, devicePixelRatio, bbox.height);
    labelSpan(plot, left, plot.valToPos(devices[k + 1]?.from ?? plot.scales.x.max, "x", true), device.name, 11);
  });
}

function labelSpan({ ctx, bbox }, left, right, text, down) {
  const x = Math.max(left, bbox.left) + 4 * devicePixelRatio;
  if (x + ctx.measureText(text).width < right) ctx.fillText(text, x, bbox.top + down * devicePixelRatio);
}

function paintTrace(plot, view, { measured, filled, interval }, events, colours) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.font = `${11 * devicePixelRatio}px ${colours.font}`;
  ctx.textAlign = "left";
  ctx.textBaseline = "alphabetic";
  ctx.lineCap = "round";
  markEvents(plot, events, colours.fault);
  markDevices(plot, view.devices, colours.muted);
  shadeRuns(plot, ribbonRuns(plot, view, interval, measured), colours.filled);
  const [readings, fills] = [ribbonRuns(plot, view, measured), ribbonRuns(plot, view, filled, measured)];
  if (isBlocky(plot, view)) {
    // Narrow bars on pale blocks, so that neither hides the other.
    ctx.globalAlpha = 0.55;
    strokeRuns(plot, readings, colours.measured);
    ctx.globalAlpha = 1;
    const narrowed = (column) => ({ ...column, x: (2 * column.x + column.end) / 3, end: (column.x + 2 * column.end) / 3 });
    strokeRuns(plot, fills.map((run) => run.map(narrowed)), colours.filled);
  } else {
    strokeRuns(plot, fills, colours.filled);
    strokeRuns(plot, readings, colours.measured);
  }
  markFilled(plot, view, filled, colours.filled);
  ctx.restore();
}

// The values in view, with a margin. Intervals may add half as much again, so
// that a wide one does not flatten the trace.
function rangeInView(view, { measured, filled, interval }) {
  const extremes = (...ribbons) => {
    let [low, high] = [Infinity, -Infinity];
    for (const ribbon of ribbons) {
      for (let i = view.first; i <= view.last; i++) {
        if (ribbon.low[i] < low) low = ribbon.low[i];
        if (ribbon.high[i] > high) high = ribbon.high[i];
      }
    }
    return [low, high];
  };
  const [low, high] = extremes(measured, filled);
  if (low > high) return [null, null];
  const size = high - low || Math.abs(low) / 10 || 1;
  const [least, most] = extremes(interval);
  return [Math.max(Math.min(low, least), low - size / 2) - 0.1 * size, Math.min(Math.max(high, most), high + size / 2) + (view.devices.length ? 0.25 : 0.08) * size];
}
