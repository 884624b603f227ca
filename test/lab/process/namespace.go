package process

import (
	"os"
	"strconv"
	"syscall"
)

// isolate makes the process what a container's first is: root, PID 1, and alone with its IPC objects and mounts.
func isolate(attributes *syscall.SysProcAttr) {
	// Go makes the mounts private only for a namespace in Unshareflags.
	attributes.Cloneflags, attributes.Unshareflags = syscall.CLONE_NEWPID|syscall.CLONE_NEWIPC, syscall.CLONE_NEWNS
	if os.Getuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
}

// signalNamespace reaches descendants that made sessions of their own. It looks again until it finds no new one, as
// one may have been forking.
func signalNamespace(first int, signal syscall.Signal) {
	namespace := namespaceOf(first)
	// The first may have ended, and its ID be somebody else's.
	if namespace == "" || namespace == namespaceOf(os.Getpid()) {
		return
	}
	for reached, before := map[int]bool{}, -1; len(reached) > before; {
		before = len(reached)
		for _, pid := range allProcesses() {
			if !reached[pid] && namespaceOf(pid) == namespace {
				reached[pid] = true
				_ = syscall.Kill(pid, signal)
			}
		}
	}
}

func namespaceOf(pid int) string {
	namespace, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/ns/pid")
	return namespace
}
