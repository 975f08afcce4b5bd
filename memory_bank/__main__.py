from memory_bank.cli.main import main

main()
