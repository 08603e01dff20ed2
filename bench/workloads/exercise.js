// Touches the interpreter's compiler, collector, exceptions, regular expressions and libraries, and prints checksums.
function sum(text) {
    var hash = 0;
    for (var i = 0; i < text.length; i += 7) hash = (hash * 31 + text.charCodeAt(i)) % 1000000007;
    return hash;
}

function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
print("calls", fib(23));

var seed = 1, records = [];
for (var i = 0; i < 3000; i++) {
    seed = (seed * 75 + 74) % 65537;
    records.push({ id: i, key: seed.toString(36), weight: Math.sqrt(seed).toFixed(3), tags: [i % 3, i % 5] });
}
records.sort(function (a, b) { return a.key < b.key ? -1 : a.key > b.key ? 1 : a.id - b.id; });
var text = JSON.stringify(records.slice(0, 200));
print("json", sum(text), JSON.parse(text).length);
print("regexp", sum(text.replace(/"(\w+)":/g, function (_, name) { return name.toUpperCase() + "="; })));

var caught = 0;
records.forEach(function (record) {
    try {
        if (record.id % 4 === 0) throw new RangeError(record.key);
        if (record.id % 4 === 1) record.missing.field;
    } catch (error) {
        caught += error.name.length;
    }
});
print("exceptions", caught);

var total = 0;
for (var n = 0; n < 500; n++) total += new Function("x", "return x * " + n + " % 11;")(n);
print("compiler", total, new Date(86400000 * 365).toISOString());
