//go:build postgres

package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/test/lab"
)

// Two servers do not always leave damage that pg_amcheck sees, so this makes some.
func TestTheChecksFindOneLostCommitAndAnIndexThatLacksARow(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	l, err := lab.Start(ctx, lab.Options{Nodes: 1, NoInstall: true, NoController: true})
	must(err)
	defer l.Stop()
	d, err := Add(ctx, l, "db", "node1")
	must(err)
	client := d.StartClient(ctx, d.Newest)
	defer client.Stop()
	must(lab.Await(ctx, "ten commits", func(context.Context) error {
		if len(client.Commits()) < 10 {
			return errors.New("there are fewer")
		}
		return nil
	}))
	client.Stop()
	verdict, err := d.Check(ctx)
	must(errors.Join(err, verdict.Err()))

	for _, sql := range []string{
		fmt.Sprint("delete from commits where number = ", client.Last().Number),
		"update pg_index set indisready = false where indexrelid = 'commits_pkey'::regclass",
		"insert into commits values (-1, -1)",
		"update pg_index set indisready = true where indexrelid = 'commits_pkey'::regclass",
	} {
		_, _, err := d.query(ctx, sql)
		must(err)
	}
	verdict, err = d.Check(ctx)
	must(err)
	if verdict.Lost != 1 || verdict.Together != 0 || !strings.Contains(fmt.Sprint(verdict.Damage), "lacks matching index tuple") {
		t.Errorf("the checks found %+v", verdict)
	}
}
