package lab

import (
	"path/filepath"
	"testing"
)

func TestPodsFindTheKeeperInARelativeFolder(t *testing.T) {
	want, err := filepath.Abs("bin/lab-keeper")
	if err != nil {
		t.Fatal(err)
	}
	l := &Lab{options: Options{Binaries: "bin"}}
	if got, err := l.keeperStandIn(); err != nil || got[KeeperName] != want {
		t.Errorf("got %q and %v, want %s", got, err, want)
	}
}
