overall: Overall
consistency: Consistency
quality: Quality
parts: Parts
part: "{name} {value:.3g}"
instruction: instruction
preservation: preservation
naturalness: naturalness
cleanness: cleanness
not_scored: "{name} not scored. {failure}"
footer: "{judge}, {rubric} rubric"
with_passes: "{footer}, {passes} passes"
published: published
builtin: builtin
average: Average ({scored} of {count} images scored)
attempt: Try {number}
placed: "{place}. {title}"
answer_yes: "Yes"
answer_no: "No"
score: Score
drift: drift
cast: cast
changed: changed
compared_with: Compared with the {reference}
source: source
target: target
rewritten: Rewritten
asked: Asked
thought: Thought
round: "Round {number}, from {start}: {ending}"
the_source: the source
earlier_round: round {number}
accept: accept
refine: refine
retry: retry
stopped: Stopped
no_verdict: No verdict
