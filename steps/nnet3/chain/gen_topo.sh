#!/usr/bin/env bash
# Prints the topology of chain models: a phone lasts one frame or more, and its first frame has a pdf of its own.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../../utils/common.sh"

usage="Usage: gen_topo.sh <nonsilence-phones> <silence-phones> >lang_chain/topo
Each list is like 1:2:3, as in lang/phones/nonsilence.csl and silence.csl."
. parse_options.sh
[[ $# == 2 && $1:$2 =~ ^[0-9]+(:[0-9]+)+$ ]] || die "$usage"

cat <<EOF
<Topology>
<TopologyEntry>
<ForPhones>
$(tr : '\n' <<<"$1:$2" | sort -n | paste -s -d ' ')
</ForPhones>
<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State>
<State> 1 </State>
</TopologyEntry>
</Topology>
EOF
