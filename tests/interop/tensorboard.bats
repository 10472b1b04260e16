#!/usr/bin/env bats
# TensorBoard's own reader on the trainer's event files.

load ../support/common
load ../support/toy_letters

@test "TensorBoard shows the reported curves, without the steps that a resumed run does again" {
  "${JEBENA_TORCH:-}/bin/python" -c 'import tensorboard' || lacks_peer "JEBENA_TORCH names no Python with TensorBoard"
  export TOY=$PWD
  make_toy_letters
  train=(letter-train --batch-size=4 --epochs=2 --report-iters=1 --summary-dir=curves --checkpoint-interval=1e-9)
  "${train[@]}" ctc.mdl train dev exp 2>first.log
  rm exp/checkpoints/1[012].checkpoint
  "${train[@]}" --learning-rate=0.1 ctc.mdl train dev exp 2>second.log
  "$JEBENA_TORCH/bin/python" - >shown <<'EOF'
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator("curves").Reload()
for tag in "train/loss", "dev/loss":
    for event in events.Scalars(tag):
        print(event.step, "%.5f" % event.value)
EOF
  {
    for log in first second; do sed -n 's/.* loss: \([0-9.]*\) .* updates: \([0-9]*\).*/\2 \1/p' $log.log; done | sed 10,12d
    sed -n 's/.*Validation after \([0-9]*\) updates: dev loss \([0-9.]*\).*/\1 \2/p' first.log second.log | sed 2d
  } >reported
  [[ $(wc -l <reported) == 14 ]]
  texts_near reported shown 1e-4
}
