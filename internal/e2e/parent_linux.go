package e2e

import "syscall"

// dieWithParent leaves no server behind when a test run is killed or times out.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
