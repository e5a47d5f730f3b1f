// Weather is a guarded, sandboxed agent with a tool of its own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"retake/harness/agent"
	"retake/tools"
)

type place struct {
	City string `json:"city"`
}

func main() {
	ctx := context.Background()
	setup, err := agent.Load(".")
	if err != nil {
		log.Fatal(err)
	}
	setup.Settings.Sandbox, setup.Settings.Mode, setup.Unattended = true, "auto", true
	setup.Tools = append(setup.Tools, tools.Func("weather", "Tells the weather in a city.",
		func(context.Context, place) (string, error) { return "It is raining.", nil }))
	a, err := setup.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	if err := a.Send(os.Args[1]); err != nil {
		log.Print(err)
	}
	outcome, err := a.Await(ctx)
	fmt.Println(outcome.Status, err)
}
