// Package rest is the server code generated from schemas/openapi.yaml. Only package api imports it.
package rest
