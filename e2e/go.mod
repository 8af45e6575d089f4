module github.com/snapkeep/snapkeep/e2e

go 1.26.0
