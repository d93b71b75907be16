// The traces: one plot for each sensor, all on the same stretch of one axis.

const [second, minute, day] = [1e3, 60e3, 86400e3];

function setUpTraces() {
  const log = readData("trace-data");
  const firstShown = 12;
  const plotHeight = 128;
  const axis = log.axis === "time" ? timeAxis(log) : log.times ? datedRowAxis(log, bucketAt) : numberAxis(log);
  const whole = { min: log.x[0], max: Math.max(log.end, log.x[0] + log.step) };
  const view = { x: log.x, step: log.step, stride: log.stride, breaks: new Set(log.breaks), devices: log.devices ?? [] };
  const events = log.events ?? [];
  let colours = readColours();
  let showAll = false;

  // Only plots near the window exist, so their number does not matter.
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const trace = traces.find((t) => t.element === target);
        trace.plot?.destroy();
        trace.plot = isIntersecting ? newPlot(trace) : null;
      }
    },
    { rootMargin: "900px" },
  );
  if (log.sensors.length > firstShown) log.sensors.sort((a, b) => b.urgency - a.urgency);
  const traces = log.sensors.map(newTrace);
  const livePlots = () => traces.flatMap((t) => t.plot ?? []);

  function newTrace(sensor) {
    const add = (parent, tag, className, textContent = "") =>
      parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
    const element = add(byId("trace-list"), "div", "trace");
    const header = add(element, "header", "");
    add(header, "h3", "", sensor.label).title = sensor.label;
    const base = add(header, "span", "base");
    add(header, "span", "remark", sensor.remark);
    Object.assign(element, { tabIndex: 0, role: "group", ariaLabel: sensor.label });
    watcher.observe(element);
    return { sensor, element, base, readout: add(header, "span", "readout"), holder: add(element, "div", "plot") };
  }

  function newPlot(trace) {
    const ribbons = (trace.ribbons ??= unpackRibbons(trace.sensor));
    const own = events.filter((event) => event.column === trace.sensor.column || event.column < 0);
    const style = { stroke: () => colours.muted, font: `11px ${colours.font}`, grid: { stroke: () => colours.rule, width: 1 }, ticks: { show: false } };
    const options = {
      width: trace.holder.clientWidth,
      height: plotHeight,
      padding: [6, 20, 0, 0],
      ms: 1,
      tzDate: (ms) => uPlot.tzDate(new Date(ms), "Etc/UTC"),
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { setScale: false }, sync: { key: "traces" }, bind: { dblclick: () => () => press("0") } },
      scales: { x: { time: log.axis === "time", range: () => [view.min, view.max] }, y: { range: () => rangeInView(view, ribbons) } },
      series: [{}, { paths: () => null, points: { show: false } }],
      axes: [
        { ...style, size: 26, gap: 6, ...axis.options },
        { ...style, size: 58, space: 24, values: (_, ticks) => labelValues(trace, ticks) },
      ],
      hooks: {
        draw: [(plot) => paintTrace(plot, view, ribbons, own, colours)],
        setCursor: [(plot) => (trace.readout.textContent = plot.cursor.left < 0 ? "" : describe(trace, plot.posToVal(plot.cursor.left, "x")))],
        setSelect: [zoomToSelection],
      },
    };
    // uPlot supplies the axes and the cursor; paintTrace draws the values.
    const plot = new uPlot(options, [[whole.min, whole.max], [0, 1]], trace.holder);
    plot.over.addEventListener("wheel", (event) => zoomByWheel(plot, event), { passive: false });
    return plot;
  }

  // Ticks that are too long for their margin count from a base beside the name.
  function labelValues(trace, ticks) {
    const fits = ticks.every((tick) => spellTick(tick).length <= 7);
    trace.base.textContent = fits ? "" : `above ${spellTick(ticks[0])}`;
    return fits ? ticks.map(spellTick) : ticks.map((tick) => `+${spellTick(Number((tick - ticks[0]).toPrecision(3)))}`);
  }

  function zoomToSelection(plot) {
    const { left, width } = plot.select;
    if (width < 4) return;
    const range = [plot.posToVal(left, "x"), plot.posToVal(left + width, "x")];
    // The plots that follow the cursor have yet to hear of the selection.
    queueMicrotask(() => {
      for (const other of livePlots()) other.setSelect({ left: 0, width: 0 }, false);
      zoom(...range);
    });
  }

  function zoomByWheel(plot, event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const at = plot.posToVal(event.offsetX, "x");
    const factor = Math.exp(Math.max(-30, Math.min(event.deltaY, 30)) / 100);
    zoom(at + (view.min - at) * factor, at + (view.max - at) * factor);
  }

  // The last bucket that starts at or before x.
  function bucketAt(x) {
    let [low, high] = [0, log.x.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (log.x[middle] <= x) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  function describe({ sensor, ribbons }, x) {
    const i = bucketAt(log.stride === 1 ? x + log.step / 2 : x);
    const spell = (value) => spellValue(value, sensor.decimals);
    const range = ({ low, high }) => (low[i] === high[i] ? spell(low[i]) : `${spell(low[i])} to ${spell(high[i])}`);
    const parts = [];
    if (!Number.isNaN(ribbons.measured.low[i])) parts.push(range(ribbons.measured));
    if (!Number.isNaN(ribbons.filled.low[i])) parts.push(`filled ${range(ribbons.filled)} (90%: ${range(ribbons.interval)})`);
    return `${parts.join(", ") || "no value"} · ${axis.spell(log.x[i])}`;
  }

  function zoom(min, max) {
    const size = Math.min(Math.max(max - min, (log.stride === 1 ? 10 : 60 * log.stride) * log.step), whole.max - whole.min);
    view.min = Math.max(whole.min, Math.min((min + max - size) / 2, whole.max - size));
    view.max = view.min + size;
    view.first = bucketAt(view.min);
    view.last = Math.min(bucketAt(view.max) + 1, log.x.length - 1);
    byId("range").textContent = `${axis.spell(view.min)} to ${axis.spell(view.max)}`;
    for (const plot of livePlots()) plot.setData(plot.data);
  }

  function press(key) {
    const size = view.max - view.min;
    const moves = { "+": [0.25, -0.25], "=": [0.25, -0.25], "-": [-0.5, 0.5], ArrowLeft: [-0.25, -0.25], ArrowRight: [0.25, 0.25] };
    if (key === "0") zoom(whole.min, whole.max);
    else if (moves[key]) zoom(view.min + moves[key][0] * size, view.max + moves[key][1] * size);
    else return false;
    return true;
  }

  function filter() {
    const wanted = byId("find").value.trim().toLowerCase();
    const matches = traces.filter((t) => t.sensor.label.toLowerCase().includes(wanted));
    const shown = new Set(showAll ? matches : matches.slice(0, firstShown));
    for (const trace of traces) trace.element.hidden = !shown.has(trace);
    byId("more").hidden = shown.size === matches.length;
    byId("more").textContent = `Show all ${matches.length} sensors`;
  }

  function showEvent(event) {
    const trace = traces.find((t) => t.sensor.column === event.column) ?? traces[0];
    if (trace.element.hidden) {
      [byId("find").value, showAll] = ["", true];
      filter();
    }
    const margin = Math.max(event.to - event.from, 40 * log.stride * log.step);
    zoom(event.from - margin, event.to + margin);
    trace.element.scrollIntoView({ block: "center" });
    trace.element.focus({ preventScroll: true });
  }

  document.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.key) press(dataset.key);
    if (dataset.event) showEvent(events[dataset.event - 1]);
  });
  document.querySelector(".viewer").addEventListener("keydown", (event) => {
    const forBrowser = event.ctrlKey || event.metaKey || event.altKey || event.target === byId("find");
    if (!forBrowser && press(event.key)) event.preventDefault();
  });
  byId("find").addEventListener("input", filter);
  byId("more").addEventListener("click", () => {
    showAll = true;
    filter();
  });
  addEventListener("themechange", () => {
    colours = readColours();
    for (const plot of livePlots()) plot.redraw(false);
  });
  new ResizeObserver(() => {
    for (const { plot, holder } of traces) if (holder.clientWidth) plot?.setSize({ width: holder.clientWidth, height: plotHeight });
  }).observe(byId("trace-list"));
  filter();
  press("0");
}

// A canvas cannot read CSS variables, so the colours come from the page's elements.
function readColours() {
  const of = (selector) => getComputedStyle(document.querySelector(selector));
  return {
    measured: of(".measured").color,
    filled: of(".filled").color,
    fault: of(".fault").color,
    muted: of("#range").color,
    rule: of(".viewer").borderTopColor,
    font: of("body").fontFamily,
  };
}

function spellTime(log, ms) {
  const letters = log.pace >= day ? 10 : log.pace >= minute ? 16 : log.pace >= second ? 19 : 23;
  return new Date(ms).toISOString().slice(0, letters).replace("T", " ");
}

// Devices follow one another, so their times repeat: rows are evenly spaced, and labelled by time.
function datedRowAxis(log, bucketAt) {
  const time = (x) => spellTime(log, log.times[bucketAt(x)]);
  const values = (plot, ticks) => ticks.map((x) => (plot.width - plot.valToPos(x, "x") < 130 ? "" : time(x)));
  const spell = (x) => [log.devices?.findLast((device) => device.from <= x)?.name, time(x)].filter(Boolean).join(" ");
  return { options: { space: 150, values }, spell };
}

function timeAxis(log) {
  const formats = [[365 * day, "{YYYY}"], [28 * day, "{MMM} {YYYY}"], [day, "{D} {MMM}"], [minute, "{HH}:{mm}"], [second, "{HH}:{mm}:{ss}"], [0, "{mm}:{ss}.{fff}"]];
  const values = (_, ticks, __, ___, increment) =>
    ticks.map((ms) => {
      const [, format] = formats.find(([least]) => Math.max(increment, ms % day === 0 ? day : 0) >= least);
      return uPlot.fmtDate(format)(uPlot.tzDate(new Date(ms), "Etc/UTC"));
    });
  return { options: { space: 76, values }, spell: (ms) => spellTime(log, ms) };
}

function numberAxis(log) {
  const decimals = Math.max(0, Math.ceil(-Math.log10(log.step)));
  const number = (x) => x.toLocaleString("en", { maximumFractionDigits: decimals });
  const spell = (x) => (log.axis === "row" ? `row ${number(x)}` : `${number(x)} s`);
  const incrs = Array.from({ length: 15 }, (_, k) => [1, 2, 5].map((m) => Number(`${m}e${k - decimals}`))).flat();
  return { options: { space: 72, incrs, values: (_, ticks) => ticks.map(spell) }, spell };
}

function spellValue(value, decimals) {
  const rounded = Math.abs(value) < 1e15 && decimals <= 12 ? Number(value.toFixed(decimals)) : value;
  return String(Number(rounded.toPrecision(Math.abs(rounded) < 1e7 ? 7 : 12)));
}

function spellTick(value) {
  const plain = String(Number(value.toPrecision(14)));
  const short = Number(plain).toExponential().replace("e+", "e");
  return (plain.length > 6 && short.length < plain.length ? short : plain).replace(/^-/, "−");
}

setUpTraces();
