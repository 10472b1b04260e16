# The two networks of the shared chain workload, against Kaldi.
# shellcheck shell=bash disable=SC2154

# start_chain NETWORK: both trainers start from the same parameters.
start_chain() {
  need_shared bench/chain/cegs.ark
  need_kaldi
  "$kaldi/bin/nnet3-init" --srand=1 "$shared/bench/chain/$1.config" - 2>init.log |
    "$kaldi/bin/nnet3-copy" --learning-rate=0.001 - 0.raw 2>>init.log || die "$(<init.log)"
}

# train_chain NAME PASSES PROGRAM_FOLDER OPTION...: adds the objective.
train_chain() {
  local copies='' n
  for ((n = 0; n < $2; n++)); do copies+=" $(q "$shared/bench/chain/cegs.ark")"; done
  PATH=$3:$PATH measure "$1" nnet3-chain-train --use-gpu=no "${@:4}" --apply-deriv-weights=false --l2-regularize=5e-05 \
    --leaky-hmm-coefficient=0.1 --xent-regularize=0.1 --max-param-change=2.0 0.raw "$shared/bench/chain/den.fst" \
    "ark,bg:cat $copies | nnet3-chain-merge-egs --minibatch-size=64 ark:- ark:- |" "$1.raw"
  also "$1" "$(nnet3-select-jobs --print-args=false "$1.log" | cut -d' ' -f1)"
}

# same_bytes WHAT NAME NAME
same_bytes() { target "$1" "$(cmp -s "$2.raw" "$3.raw" && echo 1 || echo 0)" "== 1"; }

# bench_network NETWORK LEAST_SPEED
bench_network() {
  local n=$1 repeat flops planned cap ours=("$passes" "$JEBENA_BIN" --precision=auto)
  start_chain "$n"
  heading "$n, $((8 * passes)) steps" "CPU s" "wall s" "peak MB" objective
  for ((repeat = 0; repeat < repeats; repeat++)); do
    train_chain "$n.kaldi" "$passes" "$kaldi/bin"
    train_chain "$n.1" "${ours[@]}" --num-threads=1 --profile
    train_chain "$n.left" "${ours[@]}" --num-threads=1 &
    train_chain "$n.right" "${ours[@]}" --num-threads=1
    wait $!
    train_chain "$n.2" "${ours[@]}" --num-threads=2
  done
  show "$n.kaldi" Kaldi 1:1 2:1 3:0 4:4
  show "$n.1" "Jebena, 1 thread" 1:1 2:1 3:0 4:4
  show "$n.2" "Jebena, 2 threads" 1:1 2:1 3:0 4:4
  flops=$(awk '$3 == "Profile:" && $4 == "Gemm" && $NF == "GFLOP/s" { print $(NF - 1) * $7 }' "$n.1.log")
  echo "  Matrix products, over the whole run's CPU time: $(calculate "$flops / $(median "$n.1" 1) / $(peak_rate)") of the peak"
  planned=$(sed -n 's/.*Plan: .* take \([0-9]*\) MB at the peak.*/\1/p' "$n.1.log")
  target "$n: times as fast as Kaldi" "$(ratio "$n".{kaldi,1} 1)" ">= $2"
  target "$n: share of Kaldi's memory" "$(ratio "$n".{1,kaldi} 3)" "<= 0.6"
  target "$n: objective less Kaldi's" "$(difference "$n".{1,kaldi} 4 4)" ">= -0.02"
  gain_of_two "$n" "$n" 2
  same_bytes "$n: they write the same bytes" "$n".{1,2}
  target "$n: error of the planned memory" "$(calculate "sqrt(($planned / $(median "$n.1" 3) - 1) ^ 2)")" "<= 0.1"
  [[ $n == tdnnf ]] || return 0
  cap=$(calculate "0.7 * $(median "$n.1" 3)" 0)
  train_chain "$n.capped" "${ours[@]}" --num-threads=1 --max-memory="${cap}M"
  target "$n: MB with --max-memory=${cap}M" "$(calculate "$(median "$n.capped" 3)" 0)" "<= $cap"
  target "$n: times as long with it" "$(ratio "$n".{capped,1} 1)" "<= 1.35"
  same_bytes "$n: the same bytes with it" "$n".{1,capped}
}

bench_chain() {
  local network
  for network in $networks; do
    case $network in
      tdnnf) bench_network tdnnf "$(by_cpu 5 2.7)" ;;
      tdnn) bench_network tdnn 1.7 ;;
      *) die "--networks takes tdnnf and tdnn, not '$network'" ;;
    esac
  done
}
