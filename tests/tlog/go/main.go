// Command sumdbcheck checks a signed checkpoint and a proof with Go's sumdb packages, which share no code with ours.
//
//	sumdbcheck note        VKEY CHECKPOINT
//	sumdbcheck inclusion   VKEY PROOF RECEIPT_HASH
//	sumdbcheck consistency VKEY PROOF OLD_CHECKPOINT
//
// It prints the size of the signed tree, or the reason for a refusal with exit status 1.
package main

import (
	"encoding/hex"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func read(path string) string {
	return string(must(os.ReadFile(path)))
}

// open checks a checkpoint as a strict witness does: three lines, signed under the name of the origin.
func open(verifier note.Verifier, signed string) tlog.Tree {
	lines := strings.Split(must(note.Open([]byte(signed), note.VerifierList(verifier))).Text, "\n")
	if len(lines) != 4 || lines[0] != verifier.Name() {
		check(fmt.Errorf("not three lines that start with the key's name"))
	}
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

// split returns the number on a proof's line with that label, the hashes that follow it, and the checkpoint.
func split(proof, label string) (int64, []tlog.Hash, string) {
	head, signed, _ := strings.Cut(proof, "\n\n")
	_, rest, _ := strings.Cut("\n"+head, "\n"+label+" ")
	lines := strings.Split(rest, "\n")
	var hashes []tlog.Hash
	for _, line := range lines[1:] {
		hashes = append(hashes, must(tlog.ParseHash(line)))
	}
	return must(strconv.ParseInt(lines[0], 10, 64)), hashes, signed
}

func main() {
	verifier, text := must(note.NewVerifier(os.Args[2])), read(os.Args[3])
	var tree tlog.Tree
	switch os.Args[1] {
	case "note":
		tree = open(verifier, text)
	case "inclusion":
		index, hashes, signed := split(text, "index")
		tree = open(verifier, signed)
		leaf := tlog.RecordHash(must(hex.DecodeString(os.Args[4])))
		check(tlog.CheckRecord(hashes, tree.N, tree.Hash, index, leaf))
	case "consistency":
		size, hashes, signed := split(text, "old")
		tree = open(verifier, signed)
		old := open(verifier, read(os.Args[4]))
		if old.N != size {
			check(fmt.Errorf("the proof starts from size %d, not %d", size, old.N))
		}
		check(tlog.CheckTree(hashes, tree.N, tree.Hash, old.N, old.Hash))
	default:
		check(fmt.Errorf("unknown check %q", os.Args[1]))
	}
	fmt.Println(tree.N)
}
