#!/bin/sh
# Exits 0 if the pipeline beside this script works. It needs feldera-run and curl on the PATH, and
# leaves only a JUnit report: the file that $1 names, or smoke-test.xml.
set -eu

here=$(dirname "$0")
spec=$here/pipeline.yaml
work=$(mktemp -d)
pipeline=
trap '[ -z "$pipeline" ] || kill "$pipeline" || :; rm -rf "$work"' EXIT

feldera-run check "$spec"
feldera-run test "$spec" --junit "${1:-smoke-test.xml}"

# As a batch job. A rejected record makes this exit 3.
feldera-run "$spec" --final --rejects "$work/rejects.jsonl" >"$work/final.csv"
diff "$here/data/expected.csv" "$work/final.csv"

# As a service, on a free port. Its first message has the address.
feldera-run "$spec" --listen 0 --no-state >/dev/null 2>"$work/log" &
pipeline=$!
until url=$(grep -so 'http://[0-9.:]*' "$work/log") && curl -fs "$url/readyz" >/dev/null; do
  kill -0 "$pipeline" || { cat "$work/log" >&2 && exit 1; }
  sleep 0.05
done
feldera-run query --url "$url" "INSERT INTO movement VALUES ('bolt', 50), ('nut', -26)" >/dev/null
feldera-run query --url "$url" --format csv "SELECT * FROM low_stock ORDER BY item" >"$work/live.csv"
printf 'item,stock\nnut,2\nwasher,1\n' | diff - "$work/live.csv"

# SIGTERM must end it with exit 0.
kill "$pipeline"
wait "$pipeline"
pipeline=
echo "smoke test passed"
