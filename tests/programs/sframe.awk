# Compares objdump's listing of .eh_frame with its listing of .sframe, and prints the percentage of the former's rows
# that the latter covers. The variable `columns` names the stack pointer and the frame pointer.
function number(hex,    i, sum) {
    for (i = 1; i <= length(hex); i++)
        sum = sum * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
    return sum
}

function slot(text) {
    return text ~ /^c/ ? text : "u"
}

BEGIN { split(columns, names, " ") }

FNR == NR && $4 == "CIE" { in_fde = 0 }
FNR == NR && $4 == "FDE" {
    in_fde = 1
    row[number(substr($6, 4, 16))] = names[1] == "rsp" ? "sp+8 u u" : "sp+0 u u"
}
FNR == NR && $1 == "LOC" {
    frame = link = 0
    for (i = 3; i <= NF; i++) {
        if ($i == names[2]) frame = i
        if ($i == "ra" && names[1] == "sp") link = i
    }
}
FNR == NR && in_fde && length($1) == 16 {
    gsub(/ \([a-z0-9]+\)/, "")
    sub(names[1], "sp", $2)
    sub(names[2], "fp", $2)
    row[number($1)] = $2 " " (frame ? slot($frame) : "u") " " (link ? slot($link) : "u")
}

FNR != NR && $1 == "func" { size = $9; start = number(substr($6, 3, length($6) - 3)); ranges[start] = start + size }
FNR != NR && length($1) == 16 && $2 != "RA" { entry[number($1)] = $2 " " slot($3) " " (names[1] == "sp" ? slot($4) : "u") }

END {
    for (start in ranges)
        for (address = start + 0; address < ranges[start]; address++) {
            for (at = address; at > 0 && !(at in row); ) at--
            if (address == start + 0) said = ""
            if (address in entry) said = entry[address]
            if (said != "" && said != row[at]) {
                printf "at %x, .sframe has %s and .eh_frame has %s\n", address, said, row[at] >"/dev/stderr"
                exit 1
            }
            covered += address in row
        }
    for (address in row) rows++
    print int(100 * covered / rows)
}
