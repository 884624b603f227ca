// Command bench measures failovers on the lab, beside a bare client and beside Kubernetes on its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

// A suite measures some rows in a lab of its own.
type suite struct {
	name string
	run  func(context.Context, *bench) error
}

var suites = []suite{
	{"postgres", database},
	{"failover", failover}, {"rack", rack}, {"latency", latency}, {"executor", lostExecutor},
	{"keeper", oneKeeper}, {"scale", scale}, {"witness", witness}, {"disarm", disarm},
}

// bench holds the options and what has been measured.
type bench struct {
	runs     int
	stock    bool
	largest  int
	logs     string
	binaries string
	report   report
}

func main() {
	var b bench
	flag.IntVar(&b.runs, "runs", 5, "runs of each row; a rack and a lost executor get half as many")
	flag.BoolVar(&b.stock, "stock", true, "also measure the stock path")
	flag.IntVar(&b.largest, "nodes", 5000, "nodes in the largest cluster")
	flag.StringVar(&b.logs, "logs", "", "a folder to keep each lab's logs in, with an audit log that times every request")
	flag.StringVar(&b.binaries, "binaries", "", "a folder with the programs that make build makes; by default they are built from this checkout")
	only := flag.String("only", "", "some of postgres, failover, rack, latency, executor, keeper, scale, witness and disarm, with commas")
	docs := flag.String("docs", "", "the folder whose performance.md gets the tables and the plot")
	flag.Parse()
	log.SetFlags(log.Ltime)
	klog.SetLogger(logr.Discard()) // each failed node's client would complain
	debug.SetGCPercent(400)        // this process plays every node and device, and should pause them seldom

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }), *docs)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, only []string, docs string) error {
	for _, name := range only {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("-only: there is no suite %q", name)
		}
	}
	if b.runs < 1 || b.largest < leastLargest {
		return fmt.Errorf("give at least -runs 1 and -nodes %d", leastLargest)
	}
	for _, s := range suites {
		if len(only) > 0 && !slices.Contains(only, s.name) {
			continue
		}
		log.Printf("measuring %s", s.name)
		earlier := len(b.report.tables)
		if err := s.run(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		for _, t := range b.report.tables[earlier:] {
			fmt.Println(t)
		}
		// After each suite, so that a later one's failure loses nothing.
		if docs != "" {
			if err := b.report.write(docs); err != nil {
				return err
			}
		}
	}
	return nil
}
