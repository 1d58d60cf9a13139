from fieldgym.cli import main

main()
