package main

func Example() {
	main()
	// Output:
	// balancer:   [10.0.0.10:80 10.0.0.11:80 10.0.0.12:80]
	// balancer:   [10.0.0.11:80 10.0.0.12:80]
	// hypervisor: migrate vm#0 from node#0 to node#3
	// balancer:   [10.0.0.11:80 10.0.0.12:80 10.0.0.13:80]
	// balancer:   [10.0.0.12:80 10.0.0.13:80]
	// hypervisor: migrate vm#1 from node#1 to node#4
	// balancer:   [10.0.0.12:80 10.0.0.13:80 10.0.0.14:80]
}
