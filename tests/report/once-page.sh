#!/bin/sh
# The HTML report holds the data of the JSON one, draws it in a browser, and keeps names as text.
. "${0%/*}/../common.sh"

need chromium
cxx "$programs/sample.cc" "$programs/library.c" -fpermissive -w -o plain
markup='</script><img src=x onerror=alert(1)><!--'
objcopy --redefine-sym "_Z9exported1j=$markup" plain '<b>&.bin'
optimize -Oz --report=report.json --report=report.html '<b>&.bin' -o after
sed -n 's/.*type="application.json">\(.*\)<.script>$/\1/p' report.html | jq -S . >embedded
jq -S . report.json | cmp - embedded
report 'any(.functions[]; .name == "exported2(unsigned int)")'
not grep -Eq '(src|href)="' report.html

# This is appended to the page: it filters the functions, points at the map, and notes what was drawn.
cat >>report.html <<'END'
<script>
const map = byId("map"), corner = map.getBoundingClientRect();
byId("filter").value = "ONERROR";
byId("filter").dispatchEvent(new Event("input"));
map.dispatchEvent(new MouseEvent("mousemove", { clientX: corner.x + 9, clientY: corner.y + 9 }));
document.body.append("opacity " + map.getContext("2d").getImageData(200, 200, 1, 1).data[3],
                     ", images " + document.images.length);
</script>
END
sandbox=
if [ "$(id -u)" = 0 ]; then sandbox=--no-sandbox; fi
timeout 120 chromium --headless $sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --user-data-dir="$SCRATCH/profile" --dump-dom report.html >drawn
grep -q '<h1 id="file">&lt;b&gt;&amp;.bin</h1>' drawn
grep -q '<td>&lt;/script&gt;&lt;img src=x onerror' drawn
grep -q 'id="pointed".* bytes: &lt;/script' drawn
grep -q '<td>outline</td>.*class="bar"' drawn
grep -q '<summary>OUTLINED_FUNCTION_' drawn
grep -q 'opacity 255, images 0' drawn
