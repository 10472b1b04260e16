#!/usr/bin/env bash
# Runs Jebena and its peers in turn on the same work, and holds the ratios against their targets.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Usage: run.sh [options]
Needs the workloads (../shared, or \$JEBENA_SHARED). Kaldi and PyTorch are at \$JEBENA_KALDI and \$JEBENA_TORCH, or
else are installed from conda-forge. Fails if a target is missed.
  --parts LIST      Of chain, families, letters, encoder, mdlstm, int8, host, gmm and an4 (all; only chain, if --networks or --passes
                    is given). int8 needs the Debian packages fillets-ng-data and fillets-ng-data-nl.
  --repeats N       Of each run; the median counts (1)
  --work DIR        Keep the logs there, and the prepared speech for another time
  --networks LIST   For chain: of tdnnf and tdnn (both)
  --passes N        For chain: over the examples, 8 minibatches each (3)
  --beam N          For int8 (1)
  --width N, --height N, --batch-size N, --steps N
                    For mdlstm: 7 padded images of 830 by 94, and 5 steps"
parts='' repeats=1 work='' networks='' passes=''
width=830 height=94 batch_size=7 steps=5 beam=1
. parse_options.sh
if [[ -n $networks$passes ]]; then : "${parts:=chain}"; fi
: "${parts:=chain families letters encoder mdlstm int8 host gmm an4}" "${networks:=tdnnf tdnn}" "${passes:=3}"
(($# == 0 && passes > 0 && repeats > 0)) || die "$usage"
for file in common chain families letters int8 host gmm an4; do
  # shellcheck source=/dev/null
  . "$JEBENA_ROOT/tests/bench/$file.sh"
done
for part in $parts; do [[ $part =~ ^(chain|families|letters|encoder|mdlstm|int8|host|gmm|an4)$ ]] || die "there is no part '$part'"; done

cache=${JEBENA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jebena}
shared=$(absolute "${JEBENA_SHARED:-$JEBENA_ROOT/../shared}")
kaldi=$(absolute "${JEBENA_KALDI:-$cache/kaldi}") torch=$(absolute "${JEBENA_TORCH:-$cache/transformers}")
export shared kaldi torch width height batch_size steps beam
if [[ -z $work ]]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
fi
mkdir -p "$work"
cd "$work"
rm -f ./*.runs targets

echo "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo), $(nproc) cores${OPENBLAS_CORETYPE:+; OPENBLAS_CORETYPE=$OPENBLAS_CORETYPE}"
echo "One core peaks at $(peak_rate) GFLOP/s on the $(sed -n 's/.*unning on the //p' peak.log)"
for part in $parts; do "bench_$part"; done
echo
if grep MISSED targets; then die "these targets are missed"; fi
say "all $(wc -l <targets) targets are met"
