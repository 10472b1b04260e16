# What the LibriSpeech recipes share. It takes their options (their own, these, and those of options.sh), and defines
# their stages.
# shellcheck shell=bash disable=SC2034,SC2154

usage+="
  --lm FILE         An ARPA LM in capitals, for the decoding graphs (default: OpenSLR's smallest trigram)
  --rescore-lm FILE A larger one, to rescore the lattices (default: OpenSLR's, unless --lm is given)
  --lexicon FILE    In CMUdict's form (default: OpenSLR's; with --lm, that of Debian's pocketsphinx-en-us)
  --url URL         OpenSLR, or a mirror of it (https://www.openslr.org/resources)
  --checksums FILE  What md5sum prints for the mirror's files, if they are not the published ones
  --dev true        Hold out some training chapters, and score them instead of the test sets
  --iterations N    For a trial: cut the network's training to N short iterations (default: the whole schedule)
  --gmm-passes N    For a trial: train each GMM, and the i-vector extractor, in N passes
  --decode-opts X   For the steps that decode, such as '--beam 10 --max-active 2000'"
lm=
rescore_lm=
lexicon=
url=https://www.openslr.org/resources
checksums=$JEBENA_ROOT/egs/common/openslr.md5
iterations=
gmm_passes=
decode_opts=

. "$JEBENA_ROOT/egs/common/options.sh"
# The stages run in the work folder.
for option in lm rescore_lm lexicon checksums; do
  [[ -n ${!option} ]] || continue
  printf -v "$option" %s "$(cd "$start" && absolute "${!option}")"
  [[ -f ${!option} ]] || die "--${option//_/-}: there is no file ${!option}"
done
[[ $iterations =~ ^([1-9][0-9]*)?$ ]] || die "--iterations takes a positive integer, not '$iterations'"
[[ $gmm_passes =~ ^([2-9]|[1-9][0-9]+)?$ ]] || die "--gmm-passes takes an integer from 2 up, not '$gmm_passes'"
read -r -a decode_options <<<"$decode_opts"

. "$JEBENA_ROOT/egs/common/chain.sh"
. "$JEBENA_ROOT/egs/common/librispeech_data.sh"
. "$JEBENA_ROOT/egs/common/librispeech_gmm.sh"
. "$JEBENA_ROOT/egs/common/librispeech_chain.sh"
