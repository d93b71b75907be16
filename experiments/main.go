// Experiments runs every experiment of the two papers behind Noether through its
// public packages, and writes the figures, scores and verdicts on one page.
//
//	go run ./experiments [-o PAGE] [-pictures FOLDER] [-usps FILE] [-video CLIP]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/internal/report/figure"
)

func main() {
	page := flag.String("o", "experiments.html", "write the page to this `file`")
	pictures := flag.String("pictures", "", "also write the README's pictures to this `folder`")
	usps := flag.String("usps", "", "take the eights from this USPS `file` (zip.train or zip.train.gz) instead of the Go fonts")
	video := flag.String("video", "", "learn the visual scene from this `clip` instead of a simulated one")
	seed := flag.Uint64("seed", 1, "the seed of all simulated data")
	flag.Parse()
	log.SetFlags(0)
	log.SetPrefix("experiments: ")
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	ctx := context.Background()
	l, err := newLab(ctx, *seed, *usps, *video)
	if err != nil {
		log.Fatal(err)
	}
	var results []result
	for _, e := range experiments {
		start := time.Now()
		found, err := e.run(ctx, l)
		if err != nil {
			log.Fatalf("%s: %v", e.title, err)
		}
		r := result{e, found}
		results = append(results, r)
		fmt.Printf("%s: %s (%.1f s)\n  %s\n", e.title, r.verdict(), time.Since(start).Seconds(), r.score)
	}
	if err := atomicfile.Write(*page, newPage(l, results).Write); err != nil {
		log.Fatal(err)
	}
	if *pictures != "" {
		if err := writePictures(*pictures, results); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("Wrote", *page)
}

func writePictures(folder string, results []result) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, r := range results {
		if r.picture == nil {
			continue
		}
		err := atomicfile.Write(filepath.Join(folder, r.id+".svg"), func(w io.Writer) error { return figure.WriteRow(w, r.picture...) })
		if err != nil {
			return err
		}
	}
	return nil
}
