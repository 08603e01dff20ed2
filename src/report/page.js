// Draws the report from the JSON in the page. Text from the input only ever becomes text nodes or canvas text.
"use strict";

/**
 * @typedef {{code: number, unwind: number, loaded: number, padding: number, file: number}} Sizes
 * @typedef {{name: string, before: number, after: number, rigid?: boolean}} Func
 * @typedef {{name: string, size: number, sites: number, saved: number, code: string[], caller_count: number,
 *            callers: string[]}} Shared
 * @typedef {{file: string, target: string, level: string, before: Sizes, after: Sizes, advice: string[],
 *            passes: {name: string, changes: number, bytes_saved: number}[], functions: Func[], outlined: Shared[],
 *            code: {understood: number, rigid: number, shared: number},
 *            reasons: {reason: string, functions: number, size: number}[]}} Summary
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {Box & {item: Func}} Tile
 */

const MOST_TILES = 1500;
const MOST_ROWS = 15;
const RIGID_COLOURS = ["#c4c4c4", "#222"];

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Summary} */
const report = JSON.parse(byId("data").textContent ?? "");

const grouped = new Intl.NumberFormat("en").format;
const percent = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1, signDisplay: "exceptZero" });

/** @param {number} before @param {number} after */
const change = (before, after) => before ? percent.format(after / before - 1).replace("-", "−") : "";

/** @param {string} tag @param {(string | Node)[]} children */
function element(tag, ...children) {
    const node = document.createElement(tag);
    node.append(...children);
    return node;
}

/** @param {string} id @param {string[]} headings @param {(string | number | Node)[][]} rows */
function fillTable(id, headings, rows) {
    byId(id).replaceChildren(
        element("tr", ...headings.map(heading => element("th", heading))),
        ...rows.map(row => element("tr", ...row.map(cell => element("td", typeof cell === "number" ? grouped(cell) : cell)))));
}

function showSummary() {
    const { before, after } = report;
    document.title = `${report.file}: pleat report`;
    byId("file").append(report.file);
    byId("headline").append(`pleat ${report.level} for ${report.target}: code ${change(before.code, after.code)}, ` +
                            `loaded bytes ${change(before.loaded, after.loaded)}.`);
    /** @type {[string, keyof Sizes][]} */
    const rows = [["code", "code"], ["unwind and exception tables", "unwind"], ["all loaded sections", "loaded"],
                  ["padding between them", "padding"], ["file", "file"]];
    fillTable("sizes", ["", "before", "after", "change"],
              rows.map(([label, key]) => [label, before[key], after[key], change(before[key], after[key])]));
    byId("advice").hidden = !report.advice.length;
    byId("advice").append(...report.advice.map(advice => element("p", advice)));
    fillTable("rigid", ["reason", "functions", "bytes"], report.reasons.map(row => [row.reason, row.functions, row.size]));
    if (!report.reasons.length)
        byId("rigid").replaceChildren("None.");
}

function showPasses() {
    const most = Math.max(1, ...report.passes.map(pass => pass.bytes_saved));
    fillTable("passes", ["pass", "changes", "bytes", ""], report.passes.map(pass => {
        const bar = element("div");
        bar.className = "bar";
        bar.style.width = `${100 * Math.max(0, pass.bytes_saved) / most}%`;
        return [pass.name, pass.changes, pass.bytes_saved, bar];
    }));
}

function showOutlined() {
    for (const body of report.outlined) {
        const others = body.caller_count - body.callers.length;
        const callers = element("pre", body.callers.join("\n") + (others ? `\nand ${grouped(others)} more` : ""));
        const columns = element("div", element("pre", body.code.join("\n")), callers);
        columns.className = "columns";
        const summary = `${body.name}: ${body.size} bytes used in ${grouped(body.sites)} places save about ${grouped(body.saved)}`;
        byId("outlined").append(element("details", element("summary", summary), columns));
    }
    byId("outlined").querySelector("details")?.setAttribute("open", "");
    if (!report.outlined.length)
        byId("outlined").append("Nothing was outlined.");
}

/** @param {number} saved From 0 to 1. @returns {[string, string]} The colours of a tile and of its text. */
function colours(saved) {
    const lightness = 90 - 66 * Math.sqrt(Math.min(Math.max(saved, 0), 1));
    return [`hsl(166 50% ${lightness}%)`, lightness < 42 ? "#fff" : "#10201c"];
}

/** @param {Func[]} items @param {"before" | "after"} key */
const total = (items, key) => items.reduce((sum, item) => sum + item[key], 0);

/**
 * A squarified treemap: a row grows along the shorter side for as long as that makes its tiles more like squares.
 * @param {Func[]} items Largest first. @param {Box} box @returns {Tile[]}
 */
function layOut(items, { x, y, width, height }) {
    const scale = width * height / total(items, "before");
    /** @type {Tile[]} */
    const tiles = [];
    for (let start = 0, end = 0; start < items.length; start = end) {
        const isColumn = width > height, side = Math.min(width, height);
        let area = 0;
        for (let best = Infinity; end < items.length; end++) {
            const next = items[end].before * scale, square = ((area + next) / side) ** 2;
            const worst = Math.max(items[start].before * scale / square, square / next);
            if (worst > best)
                break;
            [best, area] = [worst, area + next];
        }
        const thickness = area / side;
        let along = 0;
        for (const item of items.slice(start, end)) {
            const length = item.before * scale / thickness;
            tiles.push(isColumn ? { item, x, y: y + along, width: thickness, height: length }
                                : { item, x: x + along, y, width: length, height: thickness });
            along += length;
        }
        [x, y, width, height] = isColumn ? [x + thickness, y, width - thickness, height]
                                         : [x, y + thickness, width, height - thickness];
    }
    return tiles;
}

/** @param {CanvasRenderingContext2D} pen @param {Tile} tile */
function drawTile(pen, { item, x, y, width, height }) {
    const [ground, ink] = item.rigid ? RIGID_COLOURS : colours(1 - item.after / item.before);
    pen.fillStyle = ground;
    pen.fillRect(x, y, Math.max(width - 1, 0.5), Math.max(height - 1, 0.5));
    if (width < 52 || height < 18)
        return;
    pen.save();
    pen.beginPath();
    pen.rect(x, y, width - 4, height - 1);
    pen.clip();
    pen.fillStyle = ink;
    pen.fillText(item.name.slice(0, 200), x + 4, y + 13);
    if (height > 32)
        pen.fillText(change(item.before, item.after), x + 4, y + 27);
    pen.restore();
}

function showFunctions() {
    const canvas = /** @type {HTMLCanvasElement} */ (byId("map"));
    const filter = /** @type {HTMLInputElement} */ (byId("filter"));
    const all = report.functions.filter(item => item.before > 0).sort((a, b) => b.before - a.before);
    const lowerNames = all.map(item => item.name.toLowerCase());
    /** @type {Tile[]} */
    let tiles = [];
    let skipped = 0;

    function draw() {
        const wanted = filter.value.toLowerCase();
        const matches = all.filter((_, i) => lowerNames[i].includes(wanted)).slice(skipped);
        const items = matches.slice(0, MOST_TILES), rest = matches.slice(MOST_TILES);
        const { width, height } = canvas.getBoundingClientRect();
        // Too many to draw: the rest share one tile, which never takes more than a fifth of the map.
        const restWidth = rest.length ? width * Math.min(0.2, total(rest, "before") / total(matches, "before")) : 0;
        tiles = layOut(items, { x: 0, y: 0, width: width - restWidth, height });
        if (rest.length) {
            const item = { name: `${grouped(rest.length)} more: click`, before: total(rest, "before"), after: total(rest, "after") };
            tiles.push({ item, x: width - restWidth, y: 0, width: restWidth, height });
        }
        [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
        const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        pen.scale(devicePixelRatio, devicePixelRatio);
        pen.font = "11px system-ui, sans-serif";
        tiles.forEach(tile => drawTile(pen, tile));

        byId("back").hidden = !skipped;
        byId("pointed").textContent = `${grouped(matches.length)} functions. Shared code adds ${grouped(report.code.shared)} bytes.`;
        const best = matches.toSorted((a, b) => b.before - b.after - (a.before - a.after)).slice(0, MOST_ROWS);
        fillTable("functions", ["largest savings", "before", "after", "change"],
                  best.map(item => [item.name, item.before, item.after, change(item.before, item.after)]));
    }

    /** @param {MouseEvent} event */
    const indexAt = ({ offsetX, offsetY }) => tiles.findIndex(
        ({ x, y, width, height }) => offsetX >= x && offsetX < x + width && offsetY >= y && offsetY < y + height);
    canvas.onmousemove = event => {
        const item = tiles[indexAt(event)]?.item;
        if (item)
            byId("pointed").textContent = `${grouped(item.before)} → ${grouped(item.after)} bytes: ${item.name}`;
    };
    canvas.onclick = event => {
        if (indexAt(event) === MOST_TILES) {
            skipped += MOST_TILES;
            draw();
        }
    };
    filter.oninput = byId("back").onclick = () => {
        skipped = 0;
        draw();
    };
    onresize = draw;
    draw();
}

function showLegend() {
    for (const saved of [0, 10, 25, 50, 100, null]) {
        const key = element("span", saved === null ? "only moved" : `${saved}%`);
        [key.style.background, key.style.color] = saved === null ? RIGID_COLOURS : colours(saved / 100);
        byId("legend").append(key);
    }
}

showSummary();
showPasses();
showLegend();
showFunctions();
showOutlined();
