"""A real Slurm of one node, on loopback, from a private config."""

import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from processes import wait_for

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={home}/munge.socket,cred_expire=5
SlurmUser=root
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=3
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=usual Nodes={host} Default=YES PriorityTier=1
PartitionName=urgent Nodes={host} PriorityTier=2
"""


def slurm(line):
    return subprocess.run(line.split(), capture_output=True, text=True).stdout.strip()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def slurm_cluster(monkeypatch):
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(line):
            log = stack.enter_context((home / f"{line.split()[0]}.out").open("w"))
            daemon = stack.enter_context(subprocess.Popen(line.split(), stdout=log, stderr=log, cwd=home))
            stack.callback(daemon.terminate)

        host = socket.gethostname().partition(".")[0]
        (home / "slurm.conf").write_text(CONFIG.format(host=host, home=home, ports=[free_port(), free_port()]))
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        monkeypatch.setenv("SLURM_CONF", str(home / "slurm.conf"))

        files = " ".join(f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "log", "seed"))
        start(f"munged --foreground --force --socket={home}/munge.socket {files}")
        wait_for((home / "munge.socket").exists)
        start("slurmctld -D")
        start("slurmd -D")
        wait_for(lambda: "idle" in slurm("sinfo --noheader"), pause=0.2)
        try:
            yield
        finally:
            slurm("scancel --user=root")
            wait_for(lambda: not slurm("squeue --noheader"), pause=0.2)
