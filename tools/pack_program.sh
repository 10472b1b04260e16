#!/usr/bin/env bash
# pack_program.sh OUTPUT PROGRAM [MODULE...]: makes one file that runs the program on another Linux machine. It holds
# the modules and every library but the C library, and unpacks them into a temporary folder for as long as it runs.
set -euo pipefail
output=$1 program=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder" "$output.part"' EXIT

libraries=$(ldd "${@:2}" | sed -n '/^\tlib\(c\|m\|dl\|rt\|pthread\|mvec\)\.so/d; s/^\t.* => \(.*\) (0x.*/\1/p; /not found/q1')
while read -r library; do cp -L "$library" "$folder"; done <<<"$libraries"
cp "${@:3}" "$folder"
cp "$program" "$folder/${output##*/}"

cat >"$output.part" <<END
#!/bin/sh
folder=\$(mktemp -d) || exit
trap 'rm -rf "\$folder"' EXIT
trap 'exit 130' INT TERM HUP
tail -n +8 "\$0" | tar -xzf - -C "\$folder" || exit
LD_LIBRARY_PATH=\$folder\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH} "\$folder/${output##*/}" "\$@"
exit
END
(cd "$folder" && tar -cf - --owner=0 --group=0 -- *) | gzip -4 >>"$output.part"
chmod +x "$output.part"
mv "$output.part" "$output"
