// Package chaos deletes real folders with real processes while their surroundings fail at random,
// and then checks Snapkeep's three promises from the disk and the tables. It holds only tests, which
// need Linux. docs/reliability.md describes them.
package chaos
