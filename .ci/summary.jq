# Turns the events of `go test -json` into what plain `go test` prints: the output of the tests that did not pass,
# and a line for each package. Fails if no test ran, or on a skipped test that matches no line of $allowed.
def text: map(.Output // empty) | join("");
def has_action($action): any(.Action == $action);

[inputs] as $events
| ($allowed | split("\n") | map(select(test("^(#|$)") | not))) as $patterns
| ($events | map(select(.Test)) | group_by([.Package, .Test])) as $tests
| [$tests[] | select(has_action("skip"))
    | "\(.[0].Package) \(.[0].Test): \(text | split("\n") | map(select(test("^ *(===|---|$)") | not)) | last // "" | sub("^ +"; ""))"
    | select(. as $skip | $patterns | any(. as $pattern | $skip | test($pattern)) | not)
  ] as $unlisted
| ($tests[] | select(has_action("pass") or has_action("skip") | not) | text),
  ($events | map(select(.Test == null and (.Output // "" | test("^PASS\n|\\[no test files\\]") | not))) | text),
  if $unlisted != [] then $unlisted | map("FAIL: skipped, and not listed in .ci/skips: \(.)\n") | add | halt_error(1)
  elif $tests | any(has_action("pass") or has_action("fail")) | not then "FAIL: no test ran\n" | halt_error(1)
  else empty end
