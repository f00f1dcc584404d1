from stopproject.cli import main

main()
