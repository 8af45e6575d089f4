module github.com/snapkeep/snapkeep/e2e

go 1.26.0

require (
	github.com/go-rod/rod v0.116.2
	github.com/google/uuid v1.6.0
	github.com/snapkeep/snapkeep v0.0.0
	github.com/stretchr/testify v1.12.1
	github.com/ysmood/gson v0.7.3
	go.yaml.in/yaml/v3 v3.0.6
	golang.org/x/sys v0.50.0
)

require (
	github.com/apapsch/go-jsonmerge/v2 v2.0.0 // indirect
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect
	github.com/jackc/pgx/v5 v5.13.0 // indirect
	github.com/oapi-codegen/runtime v1.9.1 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/snapkeep/snapkeep => ../
