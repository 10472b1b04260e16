# A private Grid Engine of one node. Its daemons listen on every address, so they get a network of their own,
# which has only loopback; the client programs step into it.
# shellcheck shell=bash disable=SC2016

# why_no_grid_engine: prints the reason and succeeds if it cannot be started here.
why_no_grid_engine() {
  if [[ ! -x ${JEBENA_GRID_ENGINE:-}/usr/lib/gridengine/sge_qmaster || -z ${JEBENA_GRID_ENGINE:-} ]]; then
    echo "JEBENA_GRID_ENGINE names no folder made by tools/install_grid_engine.sh"
  elif ! unshare --net --uts --mount sh -c 'ip link set lo up && mount -t overlay -o ro,lowerdir=/usr/lib:/etc overlay /usr/lib' 2>/dev/null; then
    echo "a private network needs root, ip(8) and overlay mounts"
  else
    return 1
  fi
}

# start_grid_engine FOLDER: puts qsub and its kin on the PATH. After tests/support/jobs.bash.
start_grid_engine() {
  local dir=$1 programs=$JEBENA_GRID_ENGINE/usr/lib/gridengine share=$JEBENA_GRID_ENGINE/usr/share/gridengine
  local common=$1/default/common program
  export SGE_ROOT=$dir SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445
  mkdir -p "$common" "$dir"/{bin,spool,qmaster/job_scripts,execd}
  echo '127.0.0.1 node localhost' >"$dir/hosts"
  unshare --net --uts --mount sleep 900 3>&- &
  grid_processes=($!)
  eventually grep -qx sleep "/proc/$!/comm"
  local enter=(nsenter --target $! --net --uts --mount --wd=. env "LD_LIBRARY_PATH=$programs")
  # Grid Engine wants a host name other than localhost, and its libraries where Debian would install them.
  "${enter[@]}" sh -ec "hostname node; ip link set lo up; mount --bind '$dir/hosts' /etc/hosts
    mount -t overlay -o 'ro,lowerdir=/usr/lib:$JEBENA_GRID_ENGINE/usr/lib' overlay /usr/lib"
  for program in qsub qstat qdel qconf qmod; do
    printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${enter[@]}" "$programs/$program")" >"$dir/bin/$program"
  done
  chmod +x "$dir"/bin/*
  export PATH=$dir/bin:$PATH

  echo node >"$common/act_qmaster"
  sed -e 's/sgeadmin/none/' -e "s|/var/spool/gridengine/spooldb|$dir/spool|" -e "s|/var/spool/gridengine|$dir|" \
    -e "s|/usr/sbin|$programs|" "$share/default-bootstrap" >"$common/bootstrap"
  sed -E -e "s|/var/spool/gridengine|$dir|" -e 's/^(min_.id) .*/\1 0/' -e 's|^mailer .*|mailer /bin/true|' \
    -e 's/^login_shells .*/login_shells none/' -e 's/^load_report_time .*/load_report_time 2/' \
    "$share/default-configuration" >"$dir/global"
  "${enter[@]}" "$programs/spoolinit" berkeleydb libspoolb "$dir/spool" init
  "${enter[@]}" "$programs/spooldefaults.bin" configuration "$dir/global"
  "${enter[@]}" "$programs/spooldefaults.bin" complexes "$share/util/resources/centry"
  "${enter[@]}" "$programs/spooldefaults.bin" usersets "$share/util/resources/usersets"
  "${enter[@]}" "$programs/spooldefaults.bin" managers root

  SGE_ND=1 "${enter[@]}" "$programs/sge_qmaster" &>"$dir/qmaster.log" 3>&- &
  grid_processes+=($!)
  eventually qconf -as node
  qconf -ssconf | sed -E 's/^(schedule_interval) .*/\1 0:0:1/; s/^(job_load_adjustments) .*/\1 NONE/' >"$dir/scheduler"
  qconf -Msconf "$dir/scheduler"
  SGE_ND=1 "${enter[@]}" "$programs/sge_execd" &>"$dir/execd.log" 3>&- &
  grid_processes+=($!)
  printf '%s\n' 'pe_name smp' 'slots 2' 'user_lists NONE' 'xuser_lists NONE' 'start_proc_args NONE' \
    'stop_proc_args NONE' 'allocation_rule $pe_slots' 'control_slaves FALSE' 'job_is_first_task TRUE' \
    'urgency_slots min' 'accounting_summary FALSE' 'qsort_args NONE' >"$dir/smp"
  qconf -Ap "$dir/smp"
  qconf -sq | sed -E 's/^(qname) .*/\1 all.q/; s/^(hostlist) .*/\1 node/; s/^(slots) .*/\1 2/; s/^(pe_list) .*/\1 smp/
    s/^(load_thresholds) .*/\1 NONE/; s/^(rerun) .*/\1 TRUE/' >"$dir/queue"
  qconf -Aq "$dir/queue"
}

stop_grid_engine() {
  [[ -n ${grid_processes:-} ]] || return 0
  qdel -u root || true
  kill -KILL "${grid_processes[@]}"
  wait "${grid_processes[@]}" 2>/dev/null || true
}
